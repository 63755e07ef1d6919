import { Thread } from './thread.ts'

const KEEP_IDLE_MS = 5000
const MAX_IDLE = 4

/** Lends out threads of one module, and keeps returned ones for a while: starting one takes tens of milliseconds. */
export class ThreadPool {
  readonly #module: string
  readonly #idle = new Map<Thread, NodeJS.Timeout>()

  constructor(module: string) {
    this.#module = module
  }

  take(): Thread {
    for (const [thread, expiry] of this.#idle) {
      clearTimeout(expiry)
      this.#idle.delete(thread)
      if (thread.isAlive) return thread
    }
    return new Thread(this.#module)
  }

  giveBack(thread: Thread): void {
    const expire = () => {
      this.#idle.delete(thread)
      thread.stop()
    }
    if (this.#idle.size < MAX_IDLE) this.#idle.set(thread, setTimeout(expire, KEEP_IDLE_MS).unref())
    else expire()
  }
}
