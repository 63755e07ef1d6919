// Takes bytes out of the journal. Its rows have no padding, so SQLite must never move one that holds any text. It does
// not while rows are added at the end and overwritten at their own size. Only blank rows are near one that is deleted.
import { MiB } from '../../model/limits.ts'
import type { Connection } from '../sqlite/connection.ts'
import { BYTES, fold, liveFrom, rowBytes } from './journal.ts'
import { DIRECTORY, entriesByLog, journalEnds } from './journal-index.ts'
import { bytesOf, entriesOf } from './journal-rows.ts'

/** One transaction retires this much, so that other commits wait only briefly. */
export const SLICE_BYTES = MiB
const WORTH_RETIRING = SLICE_BYTES / 16
/** Deleting a row balances three pages at most, and this many rows fill more than that. */
const BLANK_ROWS_AHEAD = 64

export function isOldestSliceDead(sql: Connection): boolean {
  const { first, last } = journalEnds(sql)
  if (last - first < WORTH_RETIRING) return false
  const byLog = entriesByLog(sql)
  const livesThere = (log: number) => {
    const entries = byLog.get(log) ?? []
    if ((entries[0]?.row ?? Infinity) > first + SLICE_BYTES) return false
    const from = liveFrom(sql, log)
    return (entries.find(({ start }) => start >= from)?.row ?? Infinity) <= first + SLICE_BYTES
  }
  // Logs are mostly sealed in the order in which they came, so the last ones are the likeliest to be live.
  return [...byLog.keys()].findLast(livesThere) === undefined
}

/** Folds what is live in the oldest rows up to the key `end`, and removes them. True if more such rows are left. */
export function retire(sql: Connection, end: number): boolean {
  const { first, last } = journalEnds(sql)
  const deleted = Math.min(first + SLICE_BYTES, end)
  const ahead = 'SELECT position + 0.0 AS row FROM journal WHERE position > ? ORDER BY position LIMIT 1 OFFSET ?'
  const blanked = sql.get<{ row: number }>(ahead, deleted, BLANK_ROWS_AHEAD)?.row ?? last
  foldUpTo(sql, blanked)
  if (blanked === last) {
    sql.run('DELETE FROM journal')
    // An empty row keeps the count.
    sql.run("INSERT INTO journal VALUES (?, x'', x'')", last)
    return false
  }
  const blank = 'directory = zeroblob(length(directory)), bytes = zeroblob(length(bytes))'
  sql.run(`UPDATE journal SET ${blank} WHERE position <= ?`, blanked)
  return sql.run('DELETE FROM journal WHERE position <= ?', deleted) > 0 && deleted < end
}

function foldUpTo(sql: Connection, lastRow: number): void {
  const rows = new Map<number, Uint8Array>()
  for (const [log, entries] of entriesByLog(sql)) {
    if ((entries[0]?.row ?? Infinity) > lastRow) continue
    const from = liveFrom(sql, log)
    let next: number | null = null
    for (const entry of entries) {
      if (entry.start < from) continue
      if (entry.row > lastRow) {
        next = entry.start
        break
      }
      if (!rows.has(entry.row)) rows.set(entry.row, rowBytes(sql, entry.row))
      fold(sql, entry, bytesOf(entry, rows.get(entry.row) as Uint8Array))
    }
    if (from !== (next ?? Infinity)) sql.run('UPDATE logs SET journal_from = ? WHERE log = ?', next, log)
  }
}

/** The keys of the rows that hold dead entries of the log. */
export function rowsToWipe(sql: Connection, log: number): number[] {
  const from = liveFrom(sql, log)
  const entries = entriesByLog(sql).get(log) ?? []
  return [...new Set(entries.flatMap(({ row, start }) => (start < from ? row : [])))]
}

/** Zeroes the log's dead entries in these rows. */
export function wipe(sql: Connection, log: number, rows: readonly number[]): void {
  const from = liveFrom(sql, log)
  for (const row of rows) {
    const query = `SELECT ${DIRECTORY}, ${BYTES} FROM journal WHERE position = ?`
    const stored = sql.get<{ directory: Uint8Array; bytes: Uint8Array }>(query, row)
    if (!stored) continue
    // Copying what stays cannot harm another log, as zeroing by a damaged entry could.
    const bytes = Buffer.alloc(stored.bytes.length)
    for (const entry of entriesOf(row, stored.directory)) {
      const stays = (entry.log !== log || entry.start >= from) && entry.offset < bytes.length
      if (stays) bytes.set(bytesOf(entry, stored.bytes), entry.offset)
    }
    if (!bytes.equals(stored.bytes)) sql.run('UPDATE journal SET bytes = ? WHERE position = ?', bytes, row)
  }
}
