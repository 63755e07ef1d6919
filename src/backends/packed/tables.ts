// The methods of a packed file's thread, each one transaction.
import { createHash } from 'node:crypto'
import { type Bundle, unbundle } from '../../codec/bundle.ts'
import type { Swap } from '../../codec/seal.ts'
import type { ListQuery } from '../../store/backend.ts'
import type { HeaderRow } from '../shared/blocks/engine.ts'
import type { Connection } from '../shared/sqlite/connection.ts'
import * as changes from './changes.ts'
import * as queries from './queries.ts'

/** Free pages are left for the next appends, unless there are more than this. */
const SPARE_PAGES = 32

export type PackedTables = ReturnType<typeof connect>

export function connect(sql: Connection) {
  // Zeroing freed pages would double what sealing writes. Compaction wipes them.
  sql.database.exec('PRAGMA secure_delete = OFF; PRAGMA cache_size = -8192')
  return {
    find: (id: string) => sql.read(() => queries.find(sql, id)),
    list: (query: ListQuery) => sql.read(() => queries.list(sql, query)),
    blocks: (log: number, from: number, to: number) => sql.read(() => queries.blocks(sql, log, from, to)),
    logs: () => sql.read(() => queries.logs(sql)),
    sizes: (ids: readonly string[]) => sql.read(() => ids.map((id) => queries.sizeOf(sql, id))),
    overruns: () => sql.read(() => queries.overruns(sql)),

    /** Every stored checksum of a head, header and summary, as one. */
    stamp: () =>
      sql.read(() => {
        const sums = sql.get<{ sums: string }>(`SELECT concat(
          (SELECT sum(checksum) || ' ' || count(*) FROM logs), ' ',
          (SELECT group_concat(substr(header, 1, 8), '') FROM headers), ' ',
          (SELECT group_concat(substr(summary, 1, 8), '') FROM summaries)) AS sums`)
        return createHash('sha256').update(String(sums?.sums)).digest('base64url')
      }),

    /** The blocks of all the writes come in one bundle, in order. */
    commit(writes: changes.Write[], bundle: Bundle) {
      const blocks = unbundle(bundle)
      return sql.write(() => {
        let at = 0
        return writes.map((write) => {
          at += write[2]
          return changes.apply(sql, write, blocks.slice(at - write[2], at))
        })
      })
    },

    swap: (log: number, swap: Swap) => sql.write(() => changes.swap(sql, log, swap)),
    remove: (id: string) => sql.write(() => changes.remove(sql, id)),

    reheader: (rows: { log: number; header: HeaderRow }[]) =>
      sql.write(() => {
        for (const { log, header } of rows) changes.reheader(sql, log, header)
      }),

    /** Returns the pages that sealing and deleting have freed to the file system. */
    async shrink(): Promise<void> {
      const free = await sql.read(() => sql.get<{ freelist_count: number }>('PRAGMA freelist_count')?.freelist_count)
      if (free && free > SPARE_PAGES) await sql.write(() => sql.database.exec('PRAGMA incremental_vacuum'))
    },
  }
}
