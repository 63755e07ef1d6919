// Changes to a session's folder that leave its events alone. The caller has the folder's turn.
import { readdir, rm, rmdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { logsAmong, sessionFolderName } from '../../logfiles/layout.ts'
import { isSidecar, readMetadata, writeMetadata } from '../../logfiles/sidecars.ts'
import { isLitter } from '../../model/directories.ts'
import { hasCode } from '../../model/errors.ts'
import { hasLabels, type LabelFilter, pairsOf, updated } from '../../model/labels.ts'
import type { SessionInfo, SessionUpdate } from '../../model/types.ts'
import { syncFolder, unlessMissing } from '../../system/files.ts'
import type { Root } from './root.ts'

export async function updateSession(
  root: Root,
  id: string,
  update: SessionUpdate,
  within: LabelFilter,
): Promise<SessionInfo | undefined> {
  const stored = await root.stored(id, within)
  if (!stored) return undefined
  const metadata = updated(stored.metadata, update)
  const { labels } = stored.info
  if (!hasLabels(metadata.labels, pairsOf(labels))) await root.tombstones.add(id, labels)
  await writeMetadata(stored.entry.folder, stored.line, metadata)
  return (await root.stored(id))?.info
}

/** Removes a session's own files, and also those that an interrupted create or delete left. False if it had no log. */
export async function removeSession(root: Root, id: string): Promise<boolean> {
  const { catalog } = root
  const entries = [...(await catalog.named(id)), ...(await catalog.strays(id))]
  root.checkListed(entries)
  const [current] = entries
  const metadata = current?.line && (await readMetadata(current.folder, current.line))
  // The tombstone goes first, so that a crash cannot hide the deletion. On a full disk it has to wait for the room.
  const bury = () => root.tombstones.add(id, metadata?.labels)
  const lacksRoom =
    current && (await bury().catch((error) => hasCode(error, 'ENOSPC', 'EDQUOT') || Promise.reject(error)))
  await root.aside.forget(id)
  // Copies and older generations go first, so that a crash does not leave one of them standing for the session.
  for (const { folder, path, logs } of entries.toReversed()) {
    for (const { name } of logs.toReversed()) await removeFile(join(folder, name))
    root.forget(path)
    // The labels go only once the log is durably gone, since a session never appears without them.
    await syncFolder(folder)
    await clearFolder(folder)
  }
  const name = sessionFolderName(id)
  for (const folder of await catalog.folders()) if (basename(folder) === name) await clearFolder(folder)
  if (lacksRoom) await bury()
  return current !== undefined
}

/** Removes our files from a folder that has no log, then the folder, unless it holds anyone else's. */
export async function clearFolder(folder: string): Promise<void> {
  const names = await unlessMissing(readdir(folder))
  if (!names || logsAmong(names).length > 0) return
  const isAllOurs = names.every((name) => isSidecar(name) || isLitter(name))
  for (const name of isAllOurs ? names : names.filter(isSidecar)) {
    await rm(join(folder, name), { recursive: true, force: true })
  }
  // The folder stays if it is a link, or if a file is still in it.
  const isGone = await rmdir(folder).then(
    () => true,
    () => false,
  )
  await syncFolder(isGone ? dirname(folder) : folder)
}

/** A folder under a log's name reads as a damaged session. It goes only if it is empty. */
function removeFile(path: string): Promise<void> {
  return rm(path, { force: true }).catch((error) =>
    hasCode(error, 'ERR_FS_EISDIR') ? rmdir(path) : Promise.reject(error),
  )
}
