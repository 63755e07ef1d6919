import type { Append } from '../shared/blocks/engine.ts'
import { groupCommit } from '../shared/group-commit.ts'
import type { Attempts, Database } from './database.ts'
import type { Fence } from './leases.ts'
import { pack } from './pack.ts'

/** A group waits no longer than this for the lock of one of its sessions. */
const GROUP_LOCK_MS = 50
/** A larger append would keep its group waiting, and gains little from sharing a commit. */
const GROUP_BYTES = 64 * 1024

export type Outcome = 'stored' | 'lost' | 'moved'
export type Appender = (fence: Fence, append: Append, onDoubt: () => void) => Promise<Outcome>

/**
 * Appends that arrive together share one statement and one commit, on a connection of `groups`. If that fails, each
 * goes on alone, so a session that is locked or refused takes no other with it.
 */
export function appender(database: Database, groups: Database): Appender {
  const attempts = { once: true, lockTimeoutMs: Math.min(GROUP_LOCK_MS, database.settings.timeoutMs) }
  const inGroup = groupCommit((writes: [Fence, Append][]) => send(groups, writes, attempts))
  return async (fence, append, onDoubt) => {
    const size = append.blocks.reduce((sum, { bytes }) => sum + bytes.length, append.summary?.length ?? 0)
    try {
      if (size <= GROUP_BYTES) return await inGroup([fence, append])
    } catch {
      onDoubt()
    }
    return (await send(database, [[fence, append]], { onDoubt }))[0] as Outcome
  }
}

async function send(database: Database, writes: [Fence, Append][], attempts: Attempts): Promise<Outcome[]> {
  const { places, packed } = pack(writes.map(([, { blocks }]) => blocks))
  const rows = writes.map(([{ id, epoch, serial }, { log, expected, head: to, summary }], n) => {
    const { head, updatedAt, checksum } = to
    return {
      n,
      id,
      epoch,
      serial,
      log,
      expected: expected.checksum,
      head,
      updatedAt,
      checksum,
      summary,
      places: places[n],
    }
  })
  const held = await database.query<{ ordinal: number; is_stored: boolean }>(
    'SELECT * FROM append_blocks($1, $2)',
    [JSON.stringify(rows), packed],
    attempts,
  )
  const outcomes = writes.map((): Outcome => 'lost')
  for (const row of held) outcomes[row.ordinal] = row.is_stored ? 'stored' : 'moved'
  return outcomes
}
