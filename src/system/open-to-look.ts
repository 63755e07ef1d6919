import { accessSync, constants, statSync } from 'node:fs'
import { dirname } from 'node:path'
import type { DatabaseSync } from 'node:sqlite'
import { pathToFileURL } from 'node:url'
import { isDiskFull, openDatabase } from './sqlite-driver.ts'

export function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK)
    return true
  } catch {
    return false
  }
}

/** SQLite refuses a URI that names a server, so the server of a Windows share goes into the path. */
export function sqliteUri({ host, pathname }: URL): string {
  return `file://${host ? `//${host}` : ''}${pathname}`
}

/** Opens a file so that its bytes stay as they are, and nothing is left beside it. */
export function openToLook(path: string): DatabaseSync {
  return look(path).database
}

/** With `isUnlocked`, the connection takes no locks and sees no writer. It is right only while the file is unchanged. */
export function look(path: string): { database: DatabaseSync; isUnlocked: boolean } {
  // Reading a WAL-mode file creates two more beside it, which only a writable connection removes again.
  const canTidy = isWritable(path) && isWritable(dirname(path)) && !isDiskFull(path)
  // It would also fold an abandoned WAL into the file. An empty one, as other readers make, has nothing to fold.
  const isBeingWritten = ['-wal', '-journal'].some((ending) => {
    const size = statSync(path + ending, { throwIfNoEntry: false })?.size ?? 0
    return size > 0 && (ending === '-wal' || !canTidy)
  })
  if (isBeingWritten) return { database: openDatabase(path, { readOnly: true }), isUnlocked: false }
  const uri = `${sqliteUri(pathToFileURL(path))}?${canTidy ? 'mode=rw' : 'immutable=1'}`
  const database = openDatabase(uri, { readOnly: !canTidy })
  // If this connection is the last to close, it moves what others have written meanwhile into the file.
  database.exec('PRAGMA query_only = ON; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON')
  return { database, isUnlocked: !canTidy }
}
