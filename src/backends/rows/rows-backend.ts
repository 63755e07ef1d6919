import type { LabelFilter } from '../../model/labels.ts'
import type { SessionEvent, SessionInfo, SessionUpdate } from '../../model/types.ts'
import type { Backend, Claim, ListQuery, Range } from '../../store/backend.ts'
import type { Feed } from '../../store/feed.ts'
import type { Rewrite } from '../../store/rewrite.ts'
import type { Upkeep } from '../../store/upkeep.ts'
import { groupCommit } from '../shared/group-commit.ts'
import { SqliteHome } from '../sqlite/search/home.ts'
import type { SqliteFile } from '../sqlite/sqlite-file.ts'
import type { Append } from './changes.ts'
import { type EventRow, eventRow, headerRow } from './columns.ts'
import type { RowsRewrite } from './rewrite.ts'
import { RowsClaim, type RowsFile } from './rows-claim.ts'
import { rowsFeed } from './rows-feed.ts'
import { RowsReader } from './rows-reader.ts'
import type { Tables } from './tables.ts'

/** A SQLite file with one row per event, which other programs may read and write too. */
export class RowsBackend implements Backend {
  readonly location: string
  readonly upkeep: Upkeep
  readonly feed: Feed
  readonly searchIndex: Backend['searchIndex']
  readonly #shared: RowsFile

  constructor(file: SqliteFile) {
    const tables = file.methods<Tables>()
    const reader = new RowsReader(tables, file.path)
    this.location = file.path
    this.feed = rowsFeed(tables, file.path)
    this.#shared = { file, tables, reader, commit: groupCommit((appends: Append[]) => tables.append(appends)) }
    this.searchIndex = new SqliteHome(file.sidecar('search-index'))
    this.upkeep = {
      traits: { hasOtherWriters: true },
      ...file.upkeep(),
      repair: { file: file.path },
      sizes: (ids) => tables.sizes(ids),
      scan: (id) => reader.scan(id),
      async probe({ header: { id }, eventCount }) {
        const head = (await tables.soundRows(id, eventCount)) < eventCount && (await tables.head(id))
        const hole = head ? (await reader.survey(id, head, eventCount)).hole : undefined
        return hole && { seq: hole.seq, reason: hole.reason }
      },
      check: async () => [
        ...(await tables.integrityFaults()).map((reason) => ({ reason })),
        ...(await tables.strayRows()),
      ],
      reheader: (changes) => tables.reheader(changes.map(({ id, header }) => ({ id, header: headerRow(header) }))),
      rewrite: (changes) => this.#rewrite(changes),
      async wipe() {
        await tables.dropOrphans()
        await tables.vacuum()
        await tables.eraseWal()
      },
      async compact(progress) {
        await tables.dropOrphans()
        await tables.vacuum()
        progress?.(1, 1)
      },
    }
  }

  async stat(id: string, within?: LabelFilter): Promise<SessionInfo | undefined> {
    return (await this.#shared.reader.find(id, within))?.info
  }

  update(id: string, update: SessionUpdate, within: LabelFilter): Promise<SessionInfo | undefined> {
    return this.#shared.tables.update(id, update, within)
  }

  list(query: ListQuery): ReturnType<Backend['list']> {
    return this.#shared.tables.list(query)
  }

  read(id: string, range: Range): AsyncIterable<SessionEvent[]> {
    return this.#shared.reader.read(id, range)
  }

  async claim(id: string): Promise<Claim> {
    return new RowsClaim(id, await this.#shared.file.locks.take(id), this.#shared)
  }

  owner(id: string): Promise<string | undefined> {
    return this.#shared.file.locks.owner(id)
  }

  erase(): Promise<void> {
    return this.#shared.tables.erase()
  }

  close(): Promise<void> {
    return this.#shared.file.close()
  }

  async #rewrite(changes: readonly Rewrite[]): Promise<void> {
    const { tables, reader } = this.#shared
    const rewrites: RowsRewrite[] = []
    for (const { revision, header, summary, editMetadata, seqs, edit } of changes) {
      const wanted = new Set(seqs)
      const rows: EventRow[] = []
      for await (const page of reader.read(header.id, { from: seqs[0] ?? 0, to: (seqs.at(-1) ?? -1) + 1 })) {
        for (const event of page) if (wanted.has(event.seq)) rows.push(eventRow(edit(event)))
      }
      rewrites.push({
        revision,
        header: headerRow(header),
        summary: summary ? JSON.stringify(summary) : null,
        metadata: editMetadata((await tables.metadata(header.id)) ?? { labels: {} }),
        rows,
      })
    }
    await tables.rewrite(rewrites)
  }
}
