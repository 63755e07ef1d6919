import { hasCode, quote, TurnkeepError } from '../model/errors.ts'
import { MAX_EVENT_BYTES, MiB } from '../model/limits.ts'
import type { SessionEvent, Summary } from '../model/types.ts'
import type { Writer } from '../store/writer.ts'

// Leaves the commit itself time to finish within the 200 ms that are promised.
const DELAY_MS = 100
const RETRY_MS = 1000
const MAX_QUEUE_BYTES = 2 * MAX_EVENT_BYTES

/** Holds events until the writer has stored them, in order and once, through any number of failures. */
export class WriteBehind {
  /** Whether `close` has given up ownership. */
  isReleased = false
  readonly #writer: Writer
  readonly #queue: SessionEvent[] = []
  #bytes = 0
  #written = 0
  #summary: Summary | undefined
  #timer: NodeJS.Timeout | undefined
  #writing: Promise<void> | undefined
  /** A failure that no retry can mend. */
  #fatal: unknown

  constructor(writer: Writer) {
    this.#writer = writer
  }

  /** Queues all of `events`, or throws. `summary` is stored in the same commit. */
  add(events: readonly SessionEvent[], bytes: number, summary?: Summary): void {
    if (this.#fatal) throw this.#fatal
    if (this.#bytes + bytes > MAX_QUEUE_BYTES) {
      const session = this.#writer.header.id
      const message = `Session ${quote(session)} can hold ${MAX_QUEUE_BYTES / MiB} MiB of unwritten events. Await flush(), then append again.`
      throw new TurnkeepError('LIMIT_EXCEEDED', message, { session })
    }
    for (const event of events) this.#queue.push(event)
    this.#bytes += bytes
    this.#summary = summary ?? this.#summary
    // This timer keeps the process alive, so a script that just ends loses nothing.
    if (!this.#timer?.hasRef()) this.#schedule(DELAY_MS)
  }

  /** Resolves when all that was added before the call is durable. */
  async flush(): Promise<void> {
    this.#cancel()
    const target = this.#written + this.#queue.length
    try {
      while (this.#written < target) {
        this.#writing ??= this.#write().finally(() => {
          this.#writing = undefined
        })
        await this.#writing
      }
    } catch (error) {
      if (hasCode(error, 'OWNERSHIP_LOST', 'SESSION_EXISTS', 'CLOSED')) this.#fatal ??= error
      else if (!this.#timer) this.#schedule(RETRY_MS).unref()
      throw error
    }
  }

  /** Flushes and gives up ownership. After a failure that may pass, it keeps both, so that it can be called again. */
  async close(): Promise<void> {
    try {
      await this.flush()
    } catch (error) {
      if (this.#fatal) await this.#release().catch(() => {})
      throw error
    }
    await this.#release()
  }

  #release(): Promise<void> {
    this.isReleased = true
    return this.#writer.close()
  }

  async #write(): Promise<void> {
    if (this.#fatal) throw this.#fatal
    const [count, bytes, summary] = [this.#queue.length, this.#bytes, this.#summary]
    await this.#writer.append(this.#queue, { summary })
    this.#queue.splice(0, count)
    this.#written += count
    this.#bytes -= bytes
    if (this.#summary === summary) this.#summary = undefined
  }

  #schedule(delay: number): NodeJS.Timeout {
    this.#cancel()
    // The events stay queued after a failure here, and the next flush or close reports it if it lasts.
    this.#timer = setTimeout(() => this.flush().catch(() => {}), delay)
    return this.#timer
  }

  #cancel(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
  }
}
