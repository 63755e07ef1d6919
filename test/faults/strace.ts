import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'vitest'
import { startChild } from '../support/child.ts'
import { scratch } from '../support/scratch.ts'

const canTrace = spawnSync('strace', ['-qq', '-e', 'trace=none', 'true']).status === 0
const MISSING = 'strace is missing or may not trace here, so syncs and I/O errors are NOT tested'

/** Defines tests that need strace. Without it they are skipped aloud, and CI fails. */
export function withStrace(define) {
  if (canTrace) return define()
  test('strace works', ({ skip }) => {
    if (process.env.CI) throw new Error(MISSING)
    process.stderr.write(`${MISSING}\n`)
    skip(MISSING)
  })
}

/** Makes the child see NFS wherever it asks for a file system's type. `statfs` must be among the traced calls. */
export const AS_ON_NFS = ['-e', 'inject=statfs:poke_exit=@arg2=6969000000000000']

/** Runs a script to its end under strace. Gives what it said, and its calls in the order in which they ended. */
export async function traced(script, input, flags) {
  const file = join(scratch(), 'trace')
  // strace numbers calls by thread, so all of Node's file operations go to one.
  const launcher = ['strace', '-fqqy', '--seccomp-bpf', '-E', 'UV_THREADPOOL_SIZE=1', '-o', file, ...flags]
  const said = await startChild(script, input, launcher).rest()
  return { said, calls: callsIn(readFileSync(file, 'utf8')) }
}

/** `began` and `ended` are line numbers, which tell whether two threads' calls overlapped. */
function callsIn(trace) {
  const calls = []
  const unfinished = new Map()
  for (const [ended, line] of trace.split('\n').entries()) {
    const [, thread, name, text] = /^(\d+) +(?:(\w+)\(|<\.\.\. \w+ resumed>)(.*)/.exec(line) ?? []
    if (!thread) continue
    const start = name ? { thread, name, began: ended, text: '' } : unfinished.get(thread)
    const call = { ...start, ended, text: start.text + text }
    if (text.endsWith('<unfinished ...>')) unfinished.set(thread, call)
    else calls.push({ ...call, hasFailed: / = -1 E[A-Z]+ [^=]*$/.test(text) })
  }
  return calls
}
