// What the helper's main thread does before it runs its program. Unless that is the keeper, the keeper gets a thread.
import { rmSync } from 'node:fs'
import { endHelperFor } from '../system/end-helper.ts'
import { CONTROL_PIPE } from '../system/helper-pipes.ts'
import { startWorker } from '../system/start-worker.ts'

/** The host sets it ahead of this program. */
const { keeperText } = globalThis as { keeperText?: string }

// A service manager signals every process of a service. The host may still have to flush, and the helper ends with it.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2']) process.on(signal, () => {})
process.on('uncaughtException', endHelperFor)

if (keeperText) {
  startWorker(keeperText, CONTROL_PIPE).on('message', (sign: string) => {
    process.on('exit', () => rmSync(sign, { force: true }))
    process.exit()
  })
}
