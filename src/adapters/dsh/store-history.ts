import { isDeepStrictEqual } from 'node:util'
import { hasCode } from '../../model/errors.ts'
import type { SessionEvent, SessionHeader, Summary } from '../../model/types.ts'
import type { Store } from '../../store/store.ts'
import type { Writer } from '../../store/writer.ts'

export interface History {
  header: SessionHeader
  /** The whole log, from seq 0. */
  events: readonly SessionEvent[]
  summary?: Summary
}

/** Stores a new session. The events at its start that its parent holds too are shared, not copied. */
export async function storeHistory(store: Store, history: History): Promise<Writer> {
  const { header, events, summary } = history
  const at = await sharedCount(store, history)
  const writer = await (at > 0 ? store.fork(header.parentSession as string, { ...header, at }) : store.create(header))
  try {
    await writer.append(events.slice(at), { summary })
    return writer
  } catch (error) {
    // The first failure is the one that explains. A fork without its own events must not block the next try.
    await writer.close().catch(() => {})
    if (at > 0) await store.delete(header.id).catch(() => {})
    throw error
  }
}

// Compared, not trusted: the host's copy of the parent may be stale, or ahead of what is stored.
async function sharedCount(store: Store, { header, events }: History): Promise<number> {
  const { parentSession, cwd } = header
  if (parentSession === undefined) return 0
  let count = 0
  try {
    const parent = (await store.stat(parentSession))?.header
    // A fork would inherit these fields, and its header would not come back as it was given.
    if (!parent || parent.vocabulary !== undefined || (cwd === undefined && parent.cwd !== undefined)) return 0
    for await (const page of store.pages(parentSession, { to: events.length })) {
      for (const event of page) {
        if (!isDeepStrictEqual(event, events[count])) return count
        count++
      }
    }
    return count
  } catch (error) {
    if (hasCode(error, 'CORRUPT', 'SESSION_NOT_FOUND')) return 0
    throw error
  }
}
