// A child script's side of `startChild`.
import { once } from 'node:events'
import { writeSync } from 'node:fs'

export const input = JSON.parse(process.argv[2])

/** Synchronous, so that the parent hears it even if the process is killed next. */
export function say(value) {
  writeSync(1, `${JSON.stringify(value)}\n`)
}

/** Waits for the parent's `cue()`. The script ends if the parent has gone. */
export async function cue() {
  const leave = () => process.exit(1)
  process.stdin.once('end', leave).ref()
  await once(process.stdin, 'data')
  process.stdin.off('end', leave).unref()
}
