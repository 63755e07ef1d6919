import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'

/** Most of a child's start is compiling. Node keys this cache by each file's content. */
export const COMPILE_CACHE = fileURLToPath(new URL('../../.cache/compiled', import.meta.url))

/**
 * Runs a script of `./scripts` in a process of its own, which is killed when the running test ends. The script
 * gets `input`, and reports through `say`: see `./scripts/parent.ts`. `launcher` is a command that execs Node.
 */
export function startChild(script, input, launcher = []) {
  const path = fileURLToPath(new URL(`scripts/${script}.ts`, import.meta.url))
  const [command, ...args] = [...launcher, process.execPath, path, JSON.stringify(input)]
  const child = spawn(command, args, { env: { ...process.env, NODE_COMPILE_CACHE: COMPILE_CACHE } })
  const closed = once(child, 'close')
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  let stderr = ''
  child.stderr.on('data', (text) => {
    stderr += text
  })
  const kill = async () => {
    child.kill('SIGKILL')
    await closed
  }
  onTestFinished(kill)
  return {
    pid: child.pid,
    /** Sends SIGKILL, and waits until the process is gone. */
    kill,
    /** Lets the script past its next `await cue()`. */
    cue: () => child.stdin.write('\n'),
    /** The next thing that the script says. */
    async next() {
      const { done, value } = await lines.next()
      if (!done) return JSON.parse(value)
      throw new Error(`${script} ended with ${await closed}: ${stderr}`)
    },
    /** All else that it says, up to its end. Rejects if it fails by itself. */
    async rest() {
      const said = []
      for await (const line of lines) said.push(JSON.parse(line))
      const [code] = await closed
      if (code) throw new Error(`${script} ended with ${code}: ${stderr}`)
      return said
    },
  }
}
