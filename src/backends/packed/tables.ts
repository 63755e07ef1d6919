// The methods of a packed file, which run in the helper. Each is one transaction, unless it says otherwise.
import { randomBytes } from 'node:crypto'
import type { Swap } from '../../codec/seal.ts'
import { cursorExpired } from '../../model/failures.ts'
import { MiB } from '../../model/limits.ts'
import type { ListQuery } from '../../store/backend.ts'
import type { HeaderRow, MetadataChange, StoredRewrite } from '../blocks/engine.ts'
import { infoOf } from '../blocks/records.ts'
import { eraseWal } from '../shared/erase.ts'
import { type Look, labelDigests } from '../shared/feed-memory.ts'
import type { Connection } from '../sqlite/connection.ts'
import { decodeCommit, type QueuedWrite } from './commit-message.ts'
import * as edits from './edits.ts'
import { after, type Epoch, FeedWriter, now } from './feed-tables.ts'
import { JournalKeeper } from './journal-keeper.ts'
import { list } from './list.ts'
import { isFormat1 } from './migration.ts'
import { PAD_TABLES } from './padding.ts'
import * as queries from './queries.ts'
import * as removal from './removal.ts'
import * as rewriting from './rewriting.ts'
import * as stored from './stored-blocks.ts'
import { stringFaults, strings } from './strings.ts'
import { applyAll, isWorthJournal } from './writes.ts'

export { afterMigration, beforeMigration } from './migration.ts'

const SPARE_BYTES = 32 * 1024
const LARGEST_TO_REBUILD = 6 * MiB
/** A file up to this size is rebuilt too if half of it is free, as after a large event whose strings were stored already. */
const LARGEST_HALF_EMPTY_TO_REBUILD = 32 * MiB
/** A short WAL is soon reused, which makes its fsyncs cheap. Large commits would fill it, and pay a checkpoint, too often. */
const WAL_PAGES = { smallCommits: 1000, largeCommits: 6000 }
const LARGE_COMMIT = { blocks: 8, bytes: MiB / 8 }

function isLarge(group: readonly QueuedWrite[], bytes: number): boolean {
  return bytes >= LARGE_COMMIT.bytes || group.flatMap(({ blocks }) => blocks).length >= LARGE_COMMIT.blocks
}

export type PackedTables = ReturnType<typeof connect>

export function connect(sql: Connection) {
  sql.database.exec('PRAGMA secure_delete = ON; PRAGMA cache_size = -4096')
  let epoch: Epoch | undefined
  function newFeed(): FeedWriter {
    epoch ??= { token: randomBytes(6).toString('hex'), position: 0 }
    return new FeedWriter(sql, epoch)
  }
  const change = <T>(work: (feed: FeedWriter) => T) => sql.write(() => work(newFeed()))
  const freeing = <T>(work: () => T) => sql.freeing(() => sql.write(work))
  const journal = new JournalKeeper(sql)
  let walPages = WAL_PAGES.smallCommits
  let markAtLook: string | undefined

  async function trim(): Promise<void> {
    while (await freeing(() => removal.trimSome(sql)));
  }

  return {
    find: (id: string, from?: number) => sql.read(() => queries.find(sql, id, from)),
    list: (query: ListQuery) => sql.read(() => list(sql, query)),
    blocks: (log: number, from: number, to: number) => sql.read(() => stored.blocks(sql, log, from, to)),
    strings: (keys: string[]) => sql.read(() => strings(sql, keys)),
    stringFaults: () => sql.read(() => stringFaults(sql)),
    family: (log: number) => sql.read(() => queries.family(sql, log)),
    readers: (log: number, seq: number) => sql.read(() => rewriting.readers(sql, log, seq)),
    logs: () => sql.read(() => queries.logs(sql)),
    sizes: (ids: readonly string[]) => sql.read(() => ids.map((id) => queries.sizeOf(sql, id))),
    overruns: () => sql.read(() => queries.overruns(sql)),

    /** Undefined in format 1, which has no feed. */
    now: () => sql.read(() => (isFormat1(sql) ? undefined : now(sql))),

    after: (token: string, position: number) =>
      sql.read(() => {
        if (isFormat1(sql)) throw cursorExpired(sql.path)
        return after(sql, token, position)
      }),

    /** Every session, unless nothing has changed since the last call. */
    look: () =>
      sql.read((): Look => {
        const mark = sql.changeMark()
        if (mark === markAtLook) return { sessions: [], only: [] }
        const sessions = list(sql, { within: [] }).map((row) => {
          const info = infoOf(row)
          return { id: row.id, version: info?.revision ?? '', labels: labelDigests(info?.labels) }
        })
        markAtLook = mark
        return { sessions }
      }),

    /** Takes what `encodeCommit` gives, and answers with the JSON of a `WriteOutcome` for each write. */
    async commit(message: Uint8Array): Promise<string> {
      const group = decodeCommit(message)
      if (walPages < WAL_PAGES.largeCommits && isLarge(group, message.length)) {
        walPages = WAL_PAGES.largeCommits
        sql.database.exec(`PRAGMA wal_autocheckpoint = ${walPages}`)
      }
      const usesJournal = isWorthJournal(group) && (await journal.makeRoom(message.length))
      return JSON.stringify(await change((feed) => applyAll(sql, feed, group, usesJournal)))
    },

    emptyJournal: () => journal.empty(),
    leaveJournal: () => journal.leave(),

    replaceMetadata: (update: MetadataChange) => change((feed) => edits.replaceMetadata(sql, feed, update)),
    rewrite: (rewrite: StoredRewrite) => sql.freeing(() => change((feed) => rewriting.rewrite(sql, feed, rewrite))),

    async swap(log: number, swap: Swap): Promise<boolean> {
      const isDone = await freeing(() => {
        if (!stored.canSwap(sql, log, swap)) return false
        stored.swap(sql, log, swap)
        return true
      })
      await journal.dropDead()
      return isDone
    },

    reheader: (rows: { log: number; header: HeaderRow }[]) =>
      change((feed) => {
        for (const { log, header } of rows) edits.reheader(sql, feed, log, header)
      }),

    /** A large session's blocks go in further transactions. */
    async remove(id: string): Promise<boolean> {
      const { wasStored, hasMore } = await freeing(() => {
        const log = queries.logOf(sql, id)
        if (log !== undefined) removal.dropSession(sql, newFeed(), log)
        return { wasStored: log !== undefined, hasMore: removal.trimSome(sql) }
      })
      if (hasMore) await trim()
      return wasStored
    },

    /** First finishes the trimming that a killed delete has left. */
    async uncut() {
      await trim()
      return sql.read(() => removal.uncut(sql))
    },

    markCut: (log: number, needed: number) => freeing(() => removal.markCut(sql, log, needed)),
    needsVacuum: () => sql.read(() => removal.nextChore(sql, 'vacuum') !== undefined),
    padTables: () => sql.write(() => sql.database.exec(PAD_TABLES)),
    markVacuumed: () => freeing(() => removal.finish(sql, 'vacuum', 0)),

    async erase(): Promise<void> {
      while (await removal.scrubOne(sql));
      await eraseWal(sql)
    },

    /**
     * Gives a small file's free pages back by rebuilding it, once they are a share of it. A large file keeps them
     * for later appends: rebuilding would hold the write lock too long, and auto-vacuum taxes every commit.
     */
    async shrink(): Promise<void> {
      const query = `SELECT freelist_count * page_size AS free, (page_count - freelist_count) * page_size AS used
        FROM pragma_freelist_count, pragma_page_count, pragma_page_size`
      const { free, used } = (await sql.read(() => sql.get(query))) as { free: number; used: number }
      const tolerated = used <= LARGEST_TO_REBUILD ? Math.max(SPARE_BYTES, used / 8) : used
      if (used <= LARGEST_HALF_EMPTY_TO_REBUILD && free > tolerated) await sql.change(() => sql.vacuum())
    },
  }
}
