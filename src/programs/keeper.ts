// The thread of the helper that holds the locks. It runs no query, so that it sees at once when the host has gone.
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { parentPort, type Worker } from 'node:worker_threads'
import { endHelper, endHelperFor } from '../system/end-helper.ts'
import { CONTROL_PIPE } from '../system/helper-pipes.ts'
import { lockKeeper, releaseAll } from '../system/lock-keeper.ts'
import { startWorker } from '../system/start-worker.ts'
import { servePipe } from '../system/thread.ts'

const threads: Worker[] = []

const methods = {
  ...lockKeeper,

  startThread(text: string, pipe: number): void {
    threads.push(startWorker(text, pipe).on('error', endHelperFor))
  },

  /** The host is exiting. A thread closes its files as it exits, and the main thread is the last. */
  async leave(sign: string): Promise<void> {
    for (const thread of threads) thread.postMessage('leave')
    await Promise.all(threads.map((thread) => once(thread, 'exit')))
    if (parentPort) {
      parentPort.postMessage('leave')
      await once(parentPort, 'message')
    }
    // Only now can no call that was under way change a file.
    releaseAll()
    rmSync(sign, { force: true })
    endHelper()
  },
}

process.on('uncaughtException', endHelperFor)
servePipe(CONTROL_PIPE, (name, args) => Reflect.apply(methods[name as keyof typeof methods], methods, args)).on(
  'close',
  endHelper,
)
