import { chmodSync, existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { hasCode, TurnkeepError } from '../../model/errors.ts'
import { noStore } from '../../model/failures.ts'
import { isWritable, look } from '../../system/open-to-look.ts'
import { patiently } from '../../system/patiently.ts'
import { isDiskFull, openDatabase, resultCode, SQLITE } from '../../system/sqlite-driver.ts'
import type { BackendOptions } from '../shared/options.ts'
import { Connection, MAX_WAL_BYTES, MEMORY, whileBusy } from './connection.ts'
import { stampOf, WAL_ENDINGS } from './guard.ts'
import { identify, type Layout, migrate, missingSteps, type TableModules } from './layout.ts'
import { Room } from './room.ts'
import { isOnShare } from './shares.ts'

/** How long a migration waits for the writers of an earlier release to finish. */
const MIGRATION_WAIT_MS = 5000

const WITH_WAL = 'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL'
const WITH_JOURNAL = 'PRAGMA journal_mode = DELETE; PRAGMA synchronous = EXTRA'

/** Opens a file that has one of `layouts`, or gives an empty one the first. Anything else is refused untouched. */
export async function connect(
  path: string,
  layouts: readonly Layout[],
  { readOnly, timeoutMs }: BackendOptions,
  modules: TableModules = {},
) {
  // Opening makes files, and whoever opens a store on a full disk may have come to free it.
  if (!readOnly && path !== MEMORY && isDiskFull(path)) new Room(path).release(true)
  if (!readOnly && existsSync(`${path}-wal`) && existsSync(path)) {
    const reader = await connect(path, layouts, { readOnly: true, timeoutMs })
    reader.connection.close()
  }
  if (readOnly && !existsSync(path)) throw noStore(path)
  const stamp = readOnly ? stampOf(path) : undefined
  let { database, isUnlocked } = readOnly ? look(path) : { database: openDatabase(path), isUnlocked: false }
  try {
    let identity = await whileBusy(timeoutMs, () => identify(database, layouts, path))
    if (readOnly && identity.version === undefined) {
      // A file that its creator has not stamped yet reads as a store without sessions.
      database.close()
      database = openDatabase(MEMORY)
      isUnlocked = true
      migrate(database, identity)
    }
    const connection = new Connection(database, path, { readOnly, timeoutMs })
    if (!readOnly) {
      await connection.whileBusy(() =>
        configure(connection, identity.version === undefined ? identity.layout : undefined),
      )
      checkOpenedForWriting(connection)
      if (missingSteps(identity).length > 0) {
        const upgrade = () => {
          // Another process may have come first.
          identity = identify(database, layouts, path)
          const from = missingSteps(identity).length > 0 ? identity.version : undefined
          if (from !== undefined) modules[identity.layout.name]?.beforeMigration?.(connection, from)
          migrate(database, identity)
          if (from !== undefined) modules[identity.layout.name]?.afterMigration?.(connection, from)
        }
        await patiently(Math.min(timeoutMs, MIGRATION_WAIT_MS), () => connection.write(upgrade))
      }
    }
    database.exec('PRAGMA cell_size_check = ON')
    await connection.whileBusy(() => connection.settle(identity.layout.isDerived))
    /** For a reader: whether only a new connection would see the store as it is now. */
    const isOutdated = async () =>
      !database.isOpen ||
      (isUnlocked
        ? stampOf(path) !== stamp
        : connection.standing?.isLost() ||
          (missingSteps(identity).length > 0 &&
            (await connection.whileBusy(() => connection.storedVersion())) !== connection.version))
    return { connection, layout: identity.layout, isOutdated }
  } catch (error) {
    database.close()
    if (readOnly || !isReadOnlyByAccident(error, path)) throw error
    const message = `${path} could be opened only for reading, though it may be written. Check the disk, and try again.`
    throw new TurnkeepError('STORAGE_FAILED', message, { location: path, cause: error })
  }
}

function configure({ database, path }: Connection, newborn: Layout | undefined): void {
  database.exec('PRAGMA foreign_keys = ON; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON')
  if (newborn && path !== MEMORY) makePrivate(path)
  if (newborn?.birthPragmas) database.exec(newborn.birthPragmas)
  if (path !== MEMORY) database.exec(isOnShare(path) ? WITH_JOURNAL : WITH_WAL)
  database.exec(`PRAGMA journal_size_limit = ${MAX_WAL_BYTES}`)
}

/** Whatever kept SQLite from opening a file for writing, it settles for reading it, and never tries again. */
function isReadOnlyByAccident(error: unknown, path: string): boolean {
  if (resultCode(error) !== SQLITE.READONLY) return false
  return [dirname(path), path, ...WAL_ENDINGS.map((ending) => path + ending)].filter(existsSync).every(isWritable)
}

function checkOpenedForWriting({ database, path }: Connection): void {
  try {
    // This asks to write, and changes nothing.
    database.exec('BEGIN; PRAGMA incremental_vacuum(1)')
  } catch (error) {
    // Any other failure shows at the first write, and so does a real lack of permission.
    if (isReadOnlyByAccident(error, path)) throw error
  } finally {
    if (database.isTransaction) database.exec('ROLLBACK')
  }
}

/** By path, while the file is still empty: opening and closing it with `fs` would drop this process's locks on it. */
function makePrivate(path: string): void {
  try {
    chmodSync(path, 0o600)
  } catch (error) {
    if (!hasCode(error, 'EPERM', 'ENOTSUP')) throw error
  }
}
