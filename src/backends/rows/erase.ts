import { MiB } from '../../model/limits.ts'
import { resultCode, SQLITE } from '../../system/sqlite-driver.ts'
import { eraseWal } from '../shared/erase.ts'
import { type Connection, MEMORY } from '../sqlite/connection.ts'

/** Bounds what a delete costs. */
const LARGEST_REBUILT = 8 * MiB

/**
 * `secure_delete` has zeroed the deleted rows, and sweeping takes the copies that SQLite left when it moved them.
 * Rebuilding does that for a file that is not swept, and for a small one also reaches what other programs left.
 */
export async function erase(connection: Connection, isSwept: boolean): Promise<void> {
  const sql =
    'SELECT (page_count - freelist_count) * page_size AS bytes FROM pragma_page_count, pragma_freelist_count, pragma_page_size'
  /** False if it has to wait. A rebuild puts the whole file into the WAL, and many processes may be deleting. */
  function rebuild(): boolean {
    try {
      const isSmall = (connection.get<{ bytes: number }>(sql)?.bytes ?? 0) <= LARGEST_REBUILT
      if (!isSmall && (isSwept || connection.path === MEMORY)) return true
      if (!connection.boundWal()) return false
      connection.vacuum()
    } catch (error) {
      // Deleting is how a full disk gets room again, so it must work without room for a copy.
      if (resultCode(error) !== SQLITE.FULL) throw error
    }
    return true
  }
  while (!(await connection.whileBusy(rebuild))) await eraseWal(connection)
  await eraseWal(connection)
}
