// What a packed file answers. Runs on the file's thread.
import { type Bundle, bundle } from '../../codec/bundle.ts'
import type { ListQuery } from '../../store/backend.ts'
import { FETCH_BYTES, type LogRow, type SessionRow } from '../shared/blocks/engine.ts'
import type { Connection } from '../shared/sqlite/connection.ts'
import { placeOf, placesFrom, START } from './places.ts'

// Numbers are read as floats: an integer that damage has made too large would otherwise fail the whole query.
const LOG = `log + 0.0 AS log, salt + 0.0 AS salt, head + 0.0 AS head, updated_at + 0.0 AS updatedAt,
  base + 0.0 AS base, base_end + 0.0 AS baseEnd, checksum + 0.0 AS checksum`
const SESSIONS = `SELECT ${LOG}, id, header, summary FROM logs LEFT JOIN headers USING (log) LEFT JOIN summaries USING (log)`

export function find(sql: Connection, id: string): [SessionRow, ...LogRow[]] | undefined {
  const session = sql.get<SessionRow>(`${SESSIONS} WHERE id = ?`, id)
  if (!session) return undefined
  const logs: [SessionRow, ...LogRow[]] = [session]
  // A base is always older than its fork, so damage cannot make this loop.
  for (let row: LogRow | undefined = session; row?.base && row.base < row.log; ) {
    row = sql.get<LogRow>(`SELECT ${LOG} FROM logs WHERE log = ?`, row.base)
    if (row) logs.push(row)
  }
  return logs
}

/**
 * `listed_at` is `updated_at`, or NULL while a writer streams, which spares its appends the index. The few such
 * logs are sorted here, and merged with the first ones of the index.
 */
export function list(sql: Connection, { cwd, parent, after, limit = -1 }: ListQuery): SessionRow[] {
  const filters = [cwd !== undefined && 'cwd = ?4', parent !== undefined && 'parent = ?5'].filter(Boolean)
  const isAfter = (time: string) => `${time} <= ?1 AND (${time} < ?1 OR id > ?2)`
  const candidates =
    filters.length > 0
      ? `SELECT log FROM headers WHERE ${filters.join(' AND ')}`
      : `SELECT log FROM logs WHERE id IS NOT NULL AND listed_at IS NULL UNION ALL SELECT * FROM (
           SELECT log FROM logs WHERE id IS NOT NULL AND listed_at = ?1 AND id > ?2 ORDER BY id LIMIT ?3
         ) UNION ALL SELECT * FROM (
           SELECT log FROM logs WHERE id IS NOT NULL AND listed_at < ?1 ORDER BY listed_at DESC, id LIMIT ?3)`
  const isWhole = filters.length === 0 && !after && limit < 0
  const values = [after?.updatedAt ?? Infinity, after?.id ?? '', limit, JSON.stringify(cwd ?? null), parent ?? null]
  if (isWhole) return sql.all(`${SESSIONS} WHERE +id IS NOT NULL ORDER BY updated_at DESC, id`)
  return sql.all(
    `${SESSIONS} WHERE log IN (${candidates}) AND ${isAfter('updated_at')} ORDER BY updated_at DESC, id LIMIT ?3`,
    ...values.slice(0, parent !== undefined ? 5 : cwd !== undefined ? 4 : 3),
  )
}

export function blocks(sql: Connection, log: number, from: number, to: number): Bundle {
  const rows = sql.each<{ start: number; bytes: Uint8Array }>(
    `SELECT ${START} AS start, CAST(coalesce(bytes, '') AS BLOB) AS bytes FROM blocks WHERE place < ?3
     AND place >= coalesce((SELECT max(place) FROM blocks WHERE place BETWEEN ?1 AND ?2), ?2) ORDER BY place`,
    placeOf(log, 0),
    placeOf(log, from),
    placeOf(log, to),
  )
  const found: { start: number; bytes: Uint8Array }[] = []
  let size = 0
  for (const row of rows) {
    if (found.push(row) > 1) size += row.bytes.length
    if (size >= FETCH_BYTES) break
  }
  return bundle(found)
}

export function logs(sql: Connection): (LogRow & { needed: number })[] {
  return sql.all(`
    SELECT ${LOG}, iif(id IS NULL, (SELECT max(base_end) FROM logs fork WHERE fork.base = logs.log), head) + 0.0 AS needed
    FROM logs`)
}

export function sizeOf(sql: Connection, id: string): number {
  const row = sql.get<{ log: number }>('SELECT log FROM logs WHERE id = ?', id)
  if (!row) return 0
  const query = 'SELECT total(length(bytes)) AS size FROM blocks WHERE place BETWEEN ? AND ?'
  return sql.get<{ size: number }>(query, ...placesFrom(row.log))?.size ?? 0
}

/** Logs whose blocks go on past their head, which no read of the session would notice. */
export function overruns(sql: Connection): { session: string; seq: number }[] {
  const heads = sql.all<{ session: string; log: number; seq: number }>(
    'SELECT id AS session, log + 0.0 AS log, head + 0.0 AS seq FROM logs WHERE +id IS NOT NULL AND head >= 0',
  )
  return heads
    .filter(({ log, seq }) => sql.get('SELECT 1 FROM blocks WHERE place BETWEEN ? AND ?', ...placesFrom(log, seq)))
    .map(({ session, seq }) => ({ session, seq }))
}
