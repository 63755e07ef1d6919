// Starts victims cheaply, and times a SIGKILL from the moment that one says its work has begun.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { build } from 'esbuild'
import { onTestFinished } from 'vitest'
import { COMPILE_CACHE } from '../support/child.ts'
import { helpersOf, killAll } from '../support/helpers.ts'

const VICTIM = join(import.meta.dirname, '../../.cache/kill-victim.mjs')
/** How many victims start while another is at work or being checked. */
const AHEAD = 2
/** How long a victim whose helper was killed goes on, to acknowledge what it should not. */
const AFTER_HELPER_MS = 100

/** The victim and the built package become one file, since loading modules is most of what a kill costs. */
export async function bundleVictim() {
  const root = join(import.meta.dirname, '../..')
  const onResolve = ({ path }) => ({ path: join(root, path.replace('../../src/', 'dist/').replace(/ts$/, 'js')) })
  await build({
    entryPoints: [join(import.meta.dirname, 'kill-victim.ts')],
    outfile: VICTIM,
    bundle: true,
    platform: 'node',
    format: 'esm',
    minifyWhitespace: true,
    plugins: [{ name: 'built', setup: (plugin) => plugin.onResolve({ filter: /^\.\.\/\.\.\/src\// }, onResolve) }],
  })
}

function startVictim(input, env) {
  const child = spawn(process.execPath, [VICTIM, JSON.stringify(input)], {
    env: { ...env, NODE_COMPILE_CACHE: COMPILE_CACHE },
  })
  const closed = once(child, 'close')
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  let stderr = ''
  child.stderr.on('data', (text) => {
    stderr += text
  })
  // If it has died, its exit tells why.
  child.stdin.on('error', () => {})
  return { child, closed, lines, helpers: [], stderr: () => stderr }
}

/**
 * Gives what the victim said of a job that gets a SIGKILL `delayMs` after it begins, unless it is over by then.
 * The `target` of the kill is the host, its helper or both. `meanwhile` runs if the victim waits for it.
 */
async function attempt(victim, job, delayMs, target, meanwhile) {
  const { child, lines, closed } = victim
  const outcome = { heads: {}, took: undefined, isKilled: false }
  let timer
  let hasLostHelper = false
  function strike() {
    hasLostHelper = target !== 'host'
    if (hasLostHelper) killAll(victim.helpers)
    if (target === 'helper') timer = setTimeout(() => child.kill('SIGKILL'), AFTER_HELPER_MS)
    else child.kill('SIGKILL')
  }
  child.stdin.write(`${JSON.stringify(job)}\n`)
  for (let line = await lines.next(); !line.done; line = await lines.next()) {
    const said = JSON.parse(line.value)
    if (said === 'ready' && process.platform === 'linux') victim.helpers = helpersOf(child.pid)
    if (said === 'begin' && delayMs < Infinity) timer = setTimeout(strike, delayMs)
    else if (said === 'waiting') await meanwhile().then(() => child.stdin.write('\n'))
    else if (said.id) outcome.heads[said.id] = said.head
    else if (said.failure) {
      if (!hasLostHelper || !said.isTyped) throw new Error(`The victim failed: ${said.failure}`)
    }
    // Work that reports its failures, and throws none, may have ended without being done.
    else if (hasLostHelper) continue
    else if (said.took) {
      clearTimeout(timer)
      outcome.took = said.took
    } else if (said === 'ready' && outcome.took && !child.killed) return outcome
  }
  clearTimeout(timer)
  const [code, signal] = await closed
  if (signal !== 'SIGKILL') throw new Error(`The victim ended by itself with ${code ?? signal}: ${victim.stderr()}`)
  return { ...outcome, isKilled: true, hasLostHelper }
}

/** Victims for the running test, which means to kill `wanted` of them inside their work. */
export function victims(input, env, wanted) {
  const waiting = []
  const counts = { inside: 0, ofHelper: 0, late: 0, spared: 0 }
  let windowMs = Infinity
  const end = ({ child, closed }) => child.kill('SIGKILL') && closed
  onTestFinished(() => Promise.all(waiting.map(end)))
  const refill = () => {
    while (waiting.length < Math.min(1 + AHEAD, wanted - counts.inside)) waiting.push(startVictim(input, env))
  }
  refill()
  return {
    counts,
    /** Runs a job, and kills it at `share` of the time that the work takes. The first job is spared, to time it. */
    async run(job, { share, target }, meanwhile) {
      const outcome = await attempt(
        waiting[0],
        job,
        windowMs < Infinity ? share * windowMs : Infinity,
        target,
        meanwhile,
      )
      counts[outcome.isKilled ? (outcome.took ? 'late' : 'inside') : 'spared']++
      if (outcome.hasLostHelper) counts.ofHelper++
      // The window creeps up until a job outruns its kill, so that the last steps of the work are hit too.
      windowMs = outcome.took ?? windowMs * 1.05
      if (outcome.isKilled) waiting.shift()
      refill()
      return outcome
    },
  }
}

/** Only a process that exits writes the compile cache, so one does before the victims start. */
export async function fillCompileCache(input, env) {
  const { child, closed } = startVictim(input, env)
  child.stdin.end()
  await closed
}
