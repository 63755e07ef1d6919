import type { SessionEvent, SessionInfo } from '../model/types.ts'
import type { Store } from '../store/store.ts'

const FIRST_WINDOW = 64
const GROWTH = 8

interface LookBack<T> {
  count: number
  /** What to keep of an event, or undefined to pass over it. */
  pick(event: SessionEvent): T | undefined
  types?: readonly string[]
  /** How many of the last events to look at, at most. */
  reach?: number
}

/** The last `count` picks of a log, in order. It reads ever larger windows from the end, and stops when it has them. */
export async function lookBack<T>(store: Store, { header, eventCount }: SessionInfo, look: LookBack<T>): Promise<T[]> {
  const { count, pick, types, reach = Infinity } = look
  const floor = Math.max(0, eventCount - reach)
  let found: T[] = []
  for (let to = eventCount, size = FIRST_WINDOW; to > floor && found.length < count; size *= GROWTH) {
    const from = Math.max(floor, to - size)
    let earlier: T[] = []
    for await (const page of store.pages(header.id, { from, to, types })) {
      earlier = earlier.concat(page.map(pick).filter((value) => value !== undefined)).slice(found.length - count)
    }
    found = earlier.concat(found)
    to = from
  }
  return found
}
