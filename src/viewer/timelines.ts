// A timeline reads the whole log. While a reply streams, that would hold up its deltas again and again for no change.
import { LRUCache } from 'lru-cache'
import { readTimeline, readTranscript, type Store, type Timeline } from '../index.ts'

/** By the session's id. `to` is a seq up to which the timeline has read at least. */
const known = new LRUCache<string, { store: Store; edition: string; to: number; timeline: Timeline }>({ max: 16 })

export async function timelineOf(store: Store, id: string): Promise<Timeline> {
  const before = known.get(id)
  const { items, edition, eventCount, to } = await readTranscript(store, id, { from: before?.to, limit: 1 })
  const isSameLog = before?.store === store && before.edition === edition && before.to <= eventCount
  const hasOnlyStreamed = isSameLog && to === eventCount && items.every(({ kind }) => kind === 'delta')
  const timeline = hasOnlyStreamed ? before.timeline : await readTimeline(store, id)
  known.set(id, { store, edition, to: eventCount, timeline })
  return timeline
}
