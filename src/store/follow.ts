import { corrupt, sessionNotFound } from '../model/failures.ts'
import type { SessionEvent, SessionInfo } from '../model/types.ts'
import type { Backend } from './backend.ts'

const BUSY_POLL_MS = 10
const IDLE_POLL_MS = 100

export interface FollowSource {
  backend: Backend
  /** Calls `wake` after each commit that this store makes to the session. Returns how to stop. */
  watch(wake: () => void): () => void
  signal: AbortSignal
}

/** Yields a session's events from `from` on, as they are stored, until the signal aborts. */
export async function* follow(id: string, from: number, source: FollowSource): AsyncGenerator<SessionEvent> {
  const { backend, signal } = source
  let woken = false
  let endPause = () => {}
  const wake = () => {
    woken = true
    endPause()
  }
  const stops = [source.watch(wake), backend.watch?.(id, wake)]
  let pages: AsyncIterator<SessionEvent[]> | undefined
  const abort = () => {
    wake()
    // The follower may have paused inside a read, and may never come back to end it.
    pages?.return?.().catch(() => {})
  }
  signal.addEventListener('abort', abort)
  try {
    let next = from
    let seen: SessionInfo | undefined
    for (let pause = BUSY_POLL_MS; !signal.aborted; pause = Math.min(pause * 1.5, IDLE_POLL_MS)) {
      woken = false
      const info = await look(backend, id, seen)
      if (info && info.revision !== seen?.revision) {
        seen = info
        pause = BUSY_POLL_MS
        const reading = backend.read(id, { from: next, to: Infinity })[Symbol.asyncIterator]()
        pages = reading
        for await (const page of { [Symbol.asyncIterator]: () => reading }) {
          for (const event of page) {
            if (signal.aborted) return
            next = event.seq + 1
            yield event
          }
        }
      }
      if (woken || signal.aborted) continue
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, pause)
        endPause = () => {
          clearTimeout(timer)
          resolve()
        }
      })
    }
  } finally {
    signal.removeEventListener('abort', abort)
    for (const stop of stops) stop?.()
  }
}

/** The session as it is now. Undefined while its writer has yet to store it. */
async function look(backend: Backend, id: string, seen: SessionInfo | undefined): Promise<SessionInfo | undefined> {
  // The owner is asked for first: a writer that appends and leaves in between is then found by the stat.
  const awaited = !seen && (await backend.owner(id)) !== undefined
  const info = await backend.stat(id)
  if (!info && awaited) return undefined
  if (!info || (seen && seen.header.createdAt !== info.header.createdAt)) throw sessionNotFound(id, backend.location)
  if (seen && info.eventCount < seen.eventCount) {
    const reason = `it held ${seen.eventCount} events while it was being followed`
    throw corrupt(id, backend.location, { seq: info.eventCount, reason })
  }
  return info
}
