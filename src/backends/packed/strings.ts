// The tables of shared strings. A string stays for as long as a block has a row in `string_uses` for it.
import type { SharedString } from '../../codec/shared-string.ts'
import type { Shared } from '../blocks/engine.ts'
import type { Connection } from '../sqlite/connection.ts'
import { isFormat1 } from './migration.ts'
import { padding } from './padding.ts'
import { placeOf, type placesFrom } from './places.ts'

export function strings(sql: Connection, keys: readonly string[]): SharedString[] {
  if (isFormat1(sql)) return []
  const query = "SELECT ?1 AS key, CAST(coalesce(bytes, '') AS BLOB) AS bytes FROM strings WHERE key = ?1"
  return keys.flatMap((key) => sql.get<SharedString>(query, key) ?? [])
}

export function addStrings(sql: Connection, log: number, { strings, uses }: Shared): void {
  for (const { key, bytes } of strings) {
    // A stored copy that differs may be damaged, and the new events must not depend on it.
    sql.run(
      `INSERT INTO strings (key, padding, bytes) VALUES (?1, ${padding('?1', '?2')}, ?2)
       ON CONFLICT (key) DO UPDATE SET padding = excluded.padding, bytes = ?2 WHERE bytes IS NOT ?2`,
      key,
      bytes,
    )
  }
  for (const { start, key } of uses)
    sql.run('INSERT OR IGNORE INTO string_uses VALUES (?, ?)', placeOf(log, start), key)
}

/** Forgets what the blocks at these places use, and returns the keys. Pass them to `dropUnused`. */
export function dropUses(sql: Connection, lowest: bigint, highest: bigint): string[] {
  const statement = 'DELETE FROM string_uses WHERE place BETWEEN ? AND ? RETURNING key'
  return sql.all<{ key: string }>(statement, lowest, highest).map(({ key }) => key)
}

export function dropUnused(sql: Connection, keys: readonly string[]): void {
  for (const key of new Set(keys)) {
    sql.run(
      `DELETE FROM strings WHERE key = ?1
       AND NOT EXISTS (SELECT 1 FROM string_uses INDEXED BY uses_by_key WHERE key = ?1)
       AND NOT EXISTS (SELECT 1 FROM string_uses INDEXED BY twin_uses WHERE key = ?1)`,
      key,
    )
  }
}

/** The bytes of the strings whose first use is in one of the blocks at these places. */
export function stringBytes(sql: Connection, [lowest, highest]: ReturnType<typeof placesFrom>): number {
  if (isFormat1(sql)) return 0
  const query = `SELECT total((SELECT length(bytes) FROM strings WHERE key = own.key)) AS size FROM string_uses own
    WHERE place BETWEEN ? AND ? AND place = (SELECT min(place) FROM string_uses WHERE key = own.key)`
  return sql.get<{ size: number }>(query, lowest, highest)?.size ?? 0
}

/** What no read would notice, and a later delete would get wrong. */
export function stringFaults(sql: Connection): string[] {
  if (isFormat1(sql)) return []
  const faults = {
    'a shared string is recorded for no block': 'strings WHERE key NOT IN (SELECT key FROM string_uses)',
    'a shared string is recorded for a block that is gone': `string_uses
      WHERE NOT EXISTS (SELECT 1 FROM blocks WHERE place = string_uses.place)`,
  }
  return Object.entries(faults).flatMap(([reason, rows]) => (sql.get(`SELECT 1 FROM ${rows}`) ? reason : []))
}
