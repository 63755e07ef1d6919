import { stat } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import pLimit from 'p-limit'
import { type Entry, type Failure, FILES_AT_ONCE, OWN_FOLDER } from '../../logfiles/catalog.ts'
import type { Compression } from '../../logfiles/pieces.ts'
import { readMetadata } from '../../logfiles/sidecars.ts'
import { messageOf } from '../../model/errors.ts'
import { noStore } from '../../model/failures.ts'
import { hasLabels, type LabelFilter } from '../../model/labels.ts'
import type { SessionEvent, SessionInfo, SessionUpdate, Unreadable } from '../../model/types.ts'
import { invalid } from '../../model/validate.ts'
import type { Backend, Claim, ListQuery, Range } from '../../store/backend.ts'
import type { Feed } from '../../store/feed.ts'
import type { Upkeep } from '../../store/upkeep.ts'
import { makeFolder, unlessMissing } from '../../system/files.ts'
import type { BackendOptions } from '../shared/options.ts'
import { SqliteHome } from '../sqlite/search/home.ts'
import { JsonlClaim } from './jsonl-claim.ts'
import { jsonlFeed } from './jsonl-feed.ts'
import { JsonlUpkeep } from './jsonl-upkeep.ts'
import { LogCreator } from './log-creator.ts'
import { settleRewrite } from './rewrite-session.ts'
import { Root } from './root.ts'
import { updateSession } from './session-folder.ts'

type Position = NonNullable<ListQuery['after']>

/** Ids compare as UTF-8 bytes, as they do in a database. */
function compare(a: Position, b: Position): number {
  return b.updatedAt - a.updatedAt || Buffer.compare(Buffer.from(a.id), Buffer.from(b.id))
}

function positionOf({ updatedAt, header }: SessionInfo): Position {
  return { updatedAt, id: header.id }
}

/** A scope hears of a failure only if the session's labels read, and are its own. */
async function failureWithin(
  { folder, line }: Entry,
  within: LabelFilter,
  error: unknown,
): Promise<Failure | undefined> {
  const metadata = line && (await readMetadata(folder, line).catch(() => undefined))
  return hasLabels(metadata?.labels ?? {}, within) ? { reason: messageOf(error) } : undefined
}

/** A log file for each session, in dsh's layout. */
export class JsonlBackend implements Backend {
  readonly location: string
  readonly upkeep: Upkeep
  readonly feed: Feed
  readonly searchIndex: Backend['searchIndex']
  readonly #root: Root
  readonly #creator: LogCreator

  static async open(path: string, options: BackendOptions & { compression?: Compression }): Promise<JsonlBackend> {
    const { readOnly, compression, timeoutMs } = options
    const root = new Root(resolve(path), timeoutMs)
    const { location } = root
    const stats = await unlessMissing(stat(root.path))
    if (stats && !stats.isDirectory()) {
      throw invalid(`${location} is a file, and a jsonl store is a folder. Name a folder, or import the file.`, {
        location,
      })
    }
    if (!stats && readOnly) throw noStore(location)
    if (!stats) await makeFolder(root.path)
    const creator = new LogCreator(root, compression)
    if (compression && !readOnly) await creator.compressionInUse()
    return new JsonlBackend(root, creator)
  }

  private constructor(root: Root, creator: LogCreator) {
    this.#root = root
    this.#creator = creator
    this.location = root.location
    this.feed = jsonlFeed(root)
    this.upkeep = new JsonlUpkeep(root)
    // dsh ignores files at the top of a root.
    this.searchIndex = new SqliteHome(join(root.path, `${OWN_FOLDER}-search-index`))
  }

  async stat(id: string, within?: LabelFilter): Promise<SessionInfo | undefined> {
    return (await this.#root.stored(id, within))?.info
  }

  async update(id: string, update: SessionUpdate, within: LabelFilter): Promise<SessionInfo | undefined> {
    return this.#root.turns.atFolders([id], async () => {
      await settleRewrite(this.#root, id)
      return updateSession(this.#root, id, update, within)
    })
  }

  async list({
    cwd,
    parent,
    idPrefix,
    within,
    after,
    limit,
  }: ListQuery): Promise<{ sessions: SessionInfo[]; unreadable: Unreadable[] }> {
    const sessions: SessionInfo[] = []
    const unreadable: Unreadable[] = []
    await pLimit(FILES_AT_ONCE).map(await this.#root.catalog.sessions(), async (entry) => {
      if (idPrefix && !entry.id?.startsWith(idPrefix)) return
      if (entry.line && parent !== undefined && entry.line.parentSession !== parent) return
      if (entry.line?.cwd && cwd !== undefined && entry.line.cwd !== cwd) return
      const stored = await this.#root.inspect(entry, within).catch((error) => failureWithin(entry, within, error))
      if (!stored) return
      if ('reason' in stored) {
        unreadable.push({
          ...(entry.id !== undefined && { id: entry.id }),
          location: entry.path,
          reason: stored.reason,
        })
      } else if (cwd === undefined || stored.info.header.cwd === cwd) sessions.push(stored.info)
    })
    const wanted = after ? sessions.filter((info) => compare(positionOf(info), after) > 0) : sessions
    return {
      sessions: wanted.sort((a, b) => compare(positionOf(a), positionOf(b))).slice(0, limit),
      unreadable: unreadable.sort((a, b) => (a.location < b.location ? -1 : 1)),
    }
  }

  read(id: string, range: Range): AsyncIterable<SessionEvent[]> {
    return this.#root.read(id, range)
  }

  async claim(id: string): Promise<Claim> {
    return new JsonlClaim(this.#root, this.#creator, id, await this.#root.lock(id))
  }

  owner(id: string): Promise<string | undefined> {
    return this.#root.owner(id)
  }

  close(): Promise<void> {
    return this.#root.openLogs.close()
  }
}
