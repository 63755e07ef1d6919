// The part of upkeep that is the same for every layout. Runs on the file's thread.
import { TurnkeepError } from '../../model/errors.ts'
import type { Connection } from './connection.ts'

const WAL_WAIT_MS = 5000

export function fileUpkeep(connection: Connection) {
  return {
    /** SQLite's own findings about its pages, indexes and foreign keys. A fork's lost base shows when the fork is read. */
    integrityFaults: () =>
      connection.read(() => [
        ...connection
          .all<{ integrity_check: string }>('PRAGMA integrity_check(20)')
          .map((row) => row.integrity_check)
          .filter((finding) => finding !== 'ok'),
        ...connection
          .all<{ name: string }>(
            'SELECT DISTINCT "table" AS name FROM pragma_foreign_key_check WHERE "table" <> parent',
          )
          .map(({ name }) => `rows of table ${name} belong to nothing`),
      ]),

    /** Rebuilds the file from its live rows, so that nothing deleted is left in it or in its WAL. */
    async vacuum(): Promise<void> {
      await connection.change(() => connection.vacuum())
      if (await connection.drainWal(WAL_WAIT_MS)) return
      const message = `Another program is reading ${connection.path}, so deleted text may remain in its WAL. Compact again later.`
      throw new TurnkeepError('STORAGE_FAILED', message, { location: connection.path })
    },

    /** Copies one snapshot into the empty file at `path`. */
    copyInto: (path: string) =>
      connection.whileBusy(() => {
        const wasQueryOnly = connection.get<{ query_only: number }>('PRAGMA query_only')?.query_only
        connection.database.exec('PRAGMA query_only = OFF')
        try {
          connection.database.prepare('VACUUM INTO ?').run(path)
        } finally {
          connection.database.exec(`PRAGMA query_only = ${wasQueryOnly}`)
        }
      }),
  }
}
