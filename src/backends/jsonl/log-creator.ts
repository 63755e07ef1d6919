import { readdir, rm, rmdir, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { checkFolderName, headerLine, logName, logsAmong, sessionFolder } from '../../logfiles/layout.ts'
import { identityOf } from '../../logfiles/log-file.ts'
import type { Compression } from '../../logfiles/pieces.ts'
import { ASIDE_FOLDER, isSidecar, writeHeader, writeMetadata, writeSummary } from '../../logfiles/sidecars.ts'
import { storedLog } from '../../logfiles/write-log.ts'
import { quote } from '../../model/errors.ts'
import { sessionExists } from '../../model/failures.ts'
import type { Labels, SessionHeader, Summary } from '../../model/types.ts'
import { invalid } from '../../model/validate.ts'
import { makeFolder, replaceFile, syncFolder } from '../../system/files.ts'
import type { LogEnd } from './log-appender.ts'
import type { Root } from './root.ts'

export interface NewLog {
  header: SessionHeader
  labels: Labels
  text: AsyncIterable<Buffer> | Iterable<Buffer>
  summary?: Summary
  /** Called with the log's path if storing it failed, and so did removing it. */
  onDebris?(path: string): void
}

/** Refuses a folder that holds another session, as on a disk that takes two ids for one because it ignores case. */
export async function checkVacant(root: Root, folder: string, id: string): Promise<void> {
  checkFolderName(id)
  const entry = await root.catalog.entry(folder)
  if (!entry) return
  root.checkListed([entry])
  const message = `Session ${quote(id)} belongs in ${quote(folder)}, which holds another session. Choose another id.`
  throw invalid(message, { session: id, location: root.location })
}

/** What was set aside stays, since it may be the only copy of something. */
async function removeSidecars(folder: string): Promise<void> {
  const names = (await readdir(folder)).filter((name) => isSidecar(name) && name !== ASIDE_FOLDER)
  for (const name of names) await rm(join(folder, name), { force: true })
}

/** Adds logs to a root, all with one compression, because dsh refuses a root that mixes them. */
export class LogCreator {
  readonly #root: Root
  readonly #wanted: Compression | undefined
  #inUse: Compression | undefined

  constructor(root: Root, wanted: Compression | undefined) {
    this.#root = root
    this.#wanted = wanted
  }

  /** What the root's logs use; undefined while it has none. Rejects if that is not what was asked for. */
  async compressionInUse(): Promise<Compression | undefined> {
    if (this.#inUse) return this.#inUse
    let found: Compression | undefined
    for (const folder of await this.#root.catalog.folders()) {
      // The catalog reports a folder that cannot be listed.
      found = logsAmong(await readdir(folder).catch(() => []))[0]?.compression ?? found
      if (found === (this.#wanted ?? 'zstd')) break
    }
    if (found && this.#wanted && found !== this.#wanted) {
      const { location } = this.#root
      const message = `The logs in ${location} have compression '${found}', and dsh refuses a folder that mixes kinds. Leave the option compression out, or use another folder.`
      throw invalid(message, { location })
    }
    this.#inUse = found
    return found
  }

  /** Stores a log durably, whole or not at all. */
  async create(log: NewLog): Promise<LogEnd> {
    const { turns } = this.#root
    const write = async () => this.#write(log, (await this.compressionInUse()) ?? this.#wanted ?? 'zstd')
    const isFirst = !(await this.compressionInUse())
    return turns.atFolders([log.header.id], () => (isFirst ? turns.atFirstLog(write) : write()))
  }

  async #write({ header, labels, text, summary, onDebris }: NewLog, compression: Compression): Promise<LogEnd> {
    const root = this.#root
    const line = headerLine(header)
    const folder = sessionFolder(root.path, line)
    const named = await root.catalog.named(header.id)
    root.checkListed(named)
    if (named.length > 0) throw sessionExists(header.id, root.location)
    await checkVacant(root, folder, header.id)
    const path = join(folder, logName(header.version, compression))
    try {
      await makeFolder(folder)
      // Whoever made these folders may not have synced them yet, or may have died first.
      await Promise.all([syncFolder(root.path), syncFolder(dirname(folder))])
      await removeSidecars(folder)
      // The log comes last, so that the session never appears without these.
      await writeHeader(folder, line, header)
      await writeMetadata(folder, line, { labels })
      await writeSummary(folder, summary)
      root.forget(path)
      await replaceFile(path, storedLog(line, text, compression))
      const stats = await stat(path, { bigint: true })
      const size = Number(stats.size)
      return { path, identity: identityOf(stats), size, compression, isLineOpen: false, isNameSynced: true }
    } catch (error) {
      // The first failure is the one that explains.
      await rm(path, { force: true }).then(
        () => removeSidecars(folder).catch(() => {}),
        () => onDebris?.(path),
      )
      await rmdir(folder).catch(() => {})
      throw error
    }
  }
}
