// Gives the events of a rescued file their sessions back, where the damage took the row that names them.
import type { DatabaseSync } from 'node:sqlite'
import { placesFrom, START } from '../../backends/packed/places.ts'
import { saltOfText } from './checksum-seed.ts'
import { mendHeader } from './mend-header.ts'

/** The heads made here fail their checksums on purpose, so that repair rebuilds these sessions and reports them. */
export function adoptBlocks(database: DatabaseSync): void {
  const orphans = database.prepare(
    'SELECT log, header FROM headers WHERE log NOT IN (SELECT log FROM logs) ORDER BY log',
  )
  const firstStart = database.prepare(`SELECT ${START} AS start FROM blocks WHERE place BETWEEN ? AND ? LIMIT 1`)
  const insert = database.prepare(`
    INSERT OR IGNORE INTO logs (log, id, salt, head, updated_at, base, base_end, checksum, listed_at)
    VALUES (?1, ?2, ?3, 0, 0, iif(?5 > 0, (SELECT log FROM logs WHERE id = ?4), NULL), ?5, -1, 0)`)
  for (const { log, header } of orphans.all() as { log: number; header: string }[]) {
    const { id, parentSession = null } = mendHeader(`recovered-${log}`, header.slice(8), 0)
    const start = Number(firstStart.get(...placesFrom(log))?.start ?? 0)
    insert.run(log, id, saltOfText(header), parentSession, start)
  }
  // No checksum covers `listed_at`, so the copy does not take it on trust.
  database.exec(`
    UPDATE logs SET listed_at = updated_at;
    DELETE FROM headers WHERE log NOT IN (SELECT log FROM logs);
    DELETE FROM summaries WHERE log NOT IN (SELECT log FROM logs)`)
}

/** Unless sessions were lost, such events are what another program left of a session that it deleted. */
export function adoptRows(database: DatabaseSync, hasLostSessions: boolean): void {
  if (hasLostSessions) {
    database.exec(`INSERT OR IGNORE INTO sessions (id, version, created_at)
      SELECT session_id, 0, min(time) FROM events GROUP BY session_id`)
  }
  // Events go in the first round, and the side rows that hang on them in the second.
  for (let round = 0; round < 2; round++) {
    for (const { table, rowid } of database.prepare('PRAGMA foreign_key_check').all()) {
      if (rowid !== null) database.prepare(`DELETE FROM "${table}" WHERE rowid = ?`).run(rowid as number)
    }
  }
}
