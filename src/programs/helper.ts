// What the helper's main thread does before it runs its program. Unless that is the keeper, the keeper gets a thread.
import { endHelperFor } from '../system/end-helper.ts'
import { CONTROL_PIPE } from '../system/helper-pipes.ts'
import { sleepSync } from '../system/sleep-sync.ts'
import { startWorker } from '../system/start-worker.ts'

/** The host sets it ahead of this program. */
const { keeperText } = globalThis as { keeperText?: string }

// A service manager signals every process of a service. The host may still have to flush, and the helper ends with it.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2']) process.on(signal, () => {})
process.on('uncaughtException', endHelperFor)

if (keeperText) {
  const keeper = startWorker(keeperText, CONTROL_PIPE)
  // The host is exiting. The program closes its files on `exit`, and the keeper must live on to release the locks.
  keeper.on('message', () => {
    process.on('exit', () => {
      keeper.postMessage('closed')
      sleepSync(Infinity)
    })
    process.exit()
  })
}
