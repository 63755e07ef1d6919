import { join } from 'node:path'
import { Catalog, type Entry, type Failure, OWN_FOLDER } from '../../logfiles/catalog.ts'
import { isStillAtItsPath, type LogFile } from '../../logfiles/log-file.ts'
import { readMetadata } from '../../logfiles/sidecars.ts'
import { hasCode } from '../../model/errors.ts'
import { corrupt, sessionNotFound, storageError } from '../../model/failures.ts'
import { hasLabels, type LabelFilter } from '../../model/labels.ts'
import type { SessionEvent, SessionHeader } from '../../model/types.ts'
import type { Range } from '../../store/backend.ts'
import { FileLocks } from '../../system/file-locks.ts'
import { makeFolder, unlessMissing } from '../../system/files.ts'
import type { Lock } from '../../system/locks.ts'
import { AsideFolder } from '../shared/aside-folder.ts'
import { Inspector, isLogOf, REPLACED, type StoredLog } from './inspector.ts'
import { OpenLogs } from './open-logs.ts'
import { readRange } from './read-range.ts'
import { Tombstones } from './tombstones.ts'
import { Turns } from './turns.ts'

/** A folder in dsh's layout. */
export class Root {
  readonly path: string
  readonly location: string
  readonly catalog: Catalog
  /** For what is set aside from a session that has no folder. */
  readonly aside: AsideFolder
  readonly tombstones: Tombstones
  readonly turns: Turns
  readonly openLogs = new OpenLogs()
  readonly #locks: FileLocks
  readonly #inspector = new Inspector()

  constructor(path: string, timeoutMs: number) {
    this.path = path
    this.location = `jsonl:${path}`
    this.catalog = new Catalog(path)
    this.aside = new AsideFolder(join(path, OWN_FOLDER, 'set-aside'))
    this.tombstones = new Tombstones(join(path, OWN_FOLDER, 'tombstones'))
    this.turns = new Turns((name) => this.lock(name), this.location, timeoutMs)
    // The locks' folder comes and goes, which at the top of the root would fail a list that dsh has under way.
    this.#locks = new FileLocks(join(path, OWN_FOLDER, 'locks'), this.location)
  }

  async lock(id: string): Promise<Lock> {
    await makeFolder(join(this.path, OWN_FOLDER))
    return this.#locks.take(id)
  }

  owner(id: string): Promise<string | undefined> {
    return this.#locks.owner(id)
  }

  async entry(id: string): Promise<Entry> {
    const entry = await this.catalog.find(id)
    if (!entry) throw sessionNotFound(id, this.location)
    return entry
  }

  /** Rejects with `CORRUPT` if the header does not read. */
  async stored(id: string, within: LabelFilter = []): Promise<StoredLog | undefined> {
    const stored = await this.inspect(await this.catalog.find(id), within)
    if (stored && 'reason' in stored) throw this.#unreadable(id, stored)
    return stored
  }

  /** Undefined if the session has gone meanwhile, or lacks one of the labels. */
  async inspect(entry: Entry | undefined, within: LabelFilter = []): Promise<StoredLog | Failure | undefined> {
    if (!entry) return undefined
    const found = await unlessMissing(this.#inspector.inspect(entry, within))
    if (found !== REPLACED) return found
    const now = await this.catalog.entry(entry.folder)
    return now?.id === entry.id ? this.inspect(now, within) : undefined
  }

  async *read(id: string, range: Range): AsyncGenerator<SessionEvent[]> {
    const entry = await this.entry(id)
    const { line } = entry
    if (!line) throw range.within?.length ? sessionNotFound(id, this.location) : this.#unreadable(id, entry)
    try {
      yield* this.openLogs.read(entry.path, (file) => this.#pages(entry, line, file, range))
    } catch (error) {
      throw hasCode(error, 'ENOENT', 'ENOTDIR') ? sessionNotFound(id, this.location) : error
    }
  }

  /** Rejects if an I/O error kept one of the folders from being listed. Nothing is known of what that one holds. */
  checkListed(entries: readonly Entry[]): void {
    for (const entry of entries) {
      if (entry.line || entry.logs.length > 0) continue
      if (hasCode(entry.cause, 'EIO')) throw storageError(entry.cause, this.location)
    }
  }

  /** Call after changing a log other than by appending. */
  forget(path: string): void {
    this.#inspector.forget(path)
  }

  /** An I/O error or a missing permission may pass, and says nothing of the log. */
  #unreadable(id: string, { reason, cause }: Failure): Error {
    const isPassing = hasCode(cause, 'EIO', 'EACCES', 'EPERM')
    return isPassing ? storageError(cause, this.location) : corrupt(id, this.location, { reason })
  }

  async *#pages(entry: Entry, line: SessionHeader, file: LogFile, range: Range): AsyncGenerator<SessionEvent[]> {
    const { id, createdAt } = line
    const { within = [], known } = range
    const isScoped = within.length > 0
    const metadata = isScoped ? await readMetadata(entry.folder, line) : undefined
    // Labels are written before their log and removed after it, so they are this log's if it is still there.
    if (!(await isLogOf(entry, file)) || (isScoped && !(await isStillAtItsPath(file))))
      return yield* this.read(id, range)
    const isAnother = known && Math.max(0, known.header.createdAt) !== Math.max(0, createdAt)
    if (isAnother || !hasLabels(metadata?.labels ?? {}, within)) throw sessionNotFound(id, this.location)
    const marks = range.from > 0 ? (await this.#inspector.survey(file)).marks : []
    const mark = marks.findLast(({ seq }) => seq <= range.from)
    yield* readRange(file, mark, range, (hole) => corrupt(id, this.location, hole))
  }
}
