import { spawn } from 'node:child_process'
import { once } from 'node:events'

/** A step that takes this long has stalled. */
export const STALL_MS = 120_000

/** Runs a program to its end. If it fails or stalls, the error holds all that it printed. */
export async function run(program, args, { cwd = undefined, env = undefined, stallMs = STALL_MS } = {}) {
  // A group of its own, so that a stalled step ends together with whatever it started.
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] })
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text))
  const failure = (what) => new Error(`${[program, ...args].join(' ')} ${what}:\n${output.stdout}${output.stderr}`)
  const [code, signal] = await once(child, 'close', { signal: AbortSignal.timeout(stallMs) }).catch((error) => {
    if (error.name !== 'AbortError') throw error
    process.kill(-child.pid, 'SIGKILL')
    throw failure(`did not end within ${stallMs / 1000} s`)
  })
  if (code !== 0) throw failure(`ended with ${code ?? signal}`)
  return output
}
