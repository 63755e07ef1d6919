import { writeSync } from 'node:fs'

/** Ends the helper from any of its threads. `process.exit` would wait for a thread that is inside a query. */
export function endHelper(): void {
  process.kill(process.pid, 'SIGKILL')
}

/** Calls to a thread that has died would wait forever. The host fails them when the whole helper ends. */
export function endHelperFor(error: Error): void {
  try {
    writeSync(2, `${error.stack}\n`)
  } finally {
    endHelper()
  }
}
