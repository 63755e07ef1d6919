import { quote, TurnkeepError } from '../../model/errors.ts'
import { sessionNotFound } from '../../model/failures.ts'
import type { SessionInfo } from '../../model/types.ts'
import type { BackedStore } from '../../store/backed-store.ts'
import { type Found, failing, type SourceLog } from './source-log.ts'

export async function storedLog(store: BackedStore, info: SessionInfo): Promise<SourceLog> {
  const { header, summary, eventCount, damage } = info
  const kind = await store.use(async (backend) => backend.kind)
  const log = {
    source: store.location,
    header,
    summary,
    scan: () => store.stream(({ upkeep }) => upkeep.scan(header.id)),
  }
  if (kind === 'rows' || kind === 'jsonl') return log
  if (!damage) return { ...log, storedCount: eventCount }
  // Without a sound head, nothing says how many events there were.
  const isWhole = damage.seq === eventCount
  return {
    ...log,
    storedCount: isWhole ? eventCount : 0,
    damage: { seq: damage.seq ?? 0, reason: damage.reason, isWhole },
  }
}

/** The sessions of a store, or those with these ids. Oldest first, so that parents come before their forks. */
export async function storeLogs(store: BackedStore, ids?: readonly string[]): Promise<Found[]> {
  const source = store.location
  const found = (id: string): Found => ({
    source,
    id,
    async open() {
      const info = await store.stat(id)
      if (!info) throw sessionNotFound(id, source)
      return storedLog(store, info)
    },
  })
  if (ids) return [...new Set(ids)].map(found)
  const { sessions, unreadable = [] } = await store.list()
  const oldestFirst = sessions.map(({ header }) => header).sort((a, b) => a.createdAt - b.createdAt)
  return [
    ...oldestFirst.map(({ id }) => found(id)),
    ...unreadable.map(({ id, location, reason }) => {
      const name = id === undefined ? 'A session' : `Session ${quote(id)}`
      const message = `${name} in ${location} was left out: ${reason}. Run "turnkeep verify" on that store.`
      return failing(source, new TurnkeepError('CORRUPT', message, { session: id, location }), id)
    }),
  ]
}
