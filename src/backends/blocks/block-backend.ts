import { corrupt, sessionNotFound } from '../../model/failures.ts'
import { type LabelFilter, updated } from '../../model/labels.ts'
import type { SessionEvent, SessionHeader, SessionInfo, SessionUpdate, Unreadable } from '../../model/types.ts'
import type { Backend, Claim, ListQuery, Range, SingleAppend } from '../../store/backend.ts'
import type { Feed } from '../../store/feed.ts'
import type { Upkeep } from '../../store/upkeep.ts'
import { BlockClaim, type ClaimContext } from './block-claim.ts'
import { OWN_LOG } from './chain.ts'
import type { Engine, SessionRow } from './engine.ts'
import { probeSession, sharedHistory, uncutLogs } from './probes.ts'
import { readSession } from './read.ts'
import {
  BAD_HEADER,
  BAD_METADATA,
  headerRowOf,
  infoOf,
  isWithin,
  metadataOf,
  metadataRowOf,
  requireInfo,
} from './records.ts'
import { blockRepair } from './repair/block-repair.ts'
import { cutDeletedLogs, sealAll } from './reseal.ts'
import { rewrite, sharers } from './rewrite.ts'
import { scanSession } from './scan.ts'
import { Sealer } from './sealer.ts'
import { Tails } from './tails.ts'
import { UnownedAppends } from './unowned.ts'

/** Sessions as chains of checksummed blocks, in any database that an `Engine` stands for. */
export class BlockBackend implements Backend {
  readonly location: string
  readonly upkeep: Upkeep
  readonly feed: Feed
  readonly searchIndex: Backend['searchIndex']
  readonly engine: Engine
  readonly #sealer: Sealer
  readonly #unowned: UnownedAppends
  readonly #context: ClaimContext

  constructor(engine: Engine) {
    this.location = engine.location
    this.feed = engine.feed
    this.searchIndex = engine.searchIndex
    this.engine = engine
    this.#sealer = new Sealer(engine)
    const tails = new Tails(engine, this.#sealer)
    this.#unowned = new UnownedAppends(engine, tails)
    this.#context = { engine, sealer: this.#sealer, tails, rows: new WeakMap() }
    this.upkeep = {
      ...engine.upkeep,
      repair: blockRepair(engine),
      scan: (id, from?: number) => scanSession(engine, id, from),
      probe: ({ header }, from?: number) => probeSession(engine, header.id, from),
      sharedHistory: (id) => sharedHistory(engine, id),
      remnants: async () => [...(await uncutLogs(engine)), ...((await engine.upkeep.remnants?.()) ?? [])],
      reheader: (changes) => this.#reheader(changes),
      compact: (progress) => this.#compact(progress),
      sharers: (id, seq) => sharers(engine, id, seq),
      rewrite: (changes) => rewrite(engine, this.#sealer, changes),
      wipe: () => this.#wipe(),
    }
  }

  async stat(id: string, within?: LabelFilter): Promise<SessionInfo | undefined> {
    const row = await this.#rowOf(id, within)
    if (!row) return undefined
    const info = requireInfo(id, row, this.location)
    this.#context.rows.set(info, row)
    return info
  }

  async list(query: ListQuery) {
    // Rows that give no session take places too, and must not end the paging early.
    for (let spare = 0; ; ) {
      const sessions: SessionInfo[] = []
      const unreadable: Unreadable[] = []
      const limit = query.limit && query.limit + spare
      const rows = await this.engine.list({ ...query, limit })
      for (const row of rows.filter((each) => isWithin(each, query.within))) {
        const info = infoOf(row)
        if (info) sessions.push(info)
        else unreadable.push({ id: String(row.id), location: this.location, reason: BAD_HEADER })
      }
      const wasted = rows.length - sessions.length
      if (rows.length !== limit || wasted <= spare) return { sessions, unreadable }
      spare = 2 * wasted
    }
  }

  read(id: string, range: Range): AsyncIterable<SessionEvent[]> {
    return readSession(this.engine, id, range, range.known && this.#context.rows.get(range.known))
  }

  async claim(id: string): Promise<Claim> {
    return new BlockClaim(id, await this.engine.own(id), this.#context)
  }

  owner(id: string): Promise<string | undefined> {
    return this.engine.owner(id)
  }

  async update(id: string, update: SessionUpdate, within: LabelFilter): Promise<SessionInfo | undefined> {
    // The engine refuses only if another update, or a delete, came first.
    for (;;) {
      const row = await this.#rowOf(id, within)
      if (!row) return undefined
      requireInfo(id, row, this.location)
      const before = metadataOf(row)
      if (!before) throw corrupt(id, this.location, { reason: BAD_METADATA })
      const metadata = metadataRowOf(updated(before, update), row.salt)
      if (await this.engine.replaceMetadata({ id, log: row.log, expected: row.metadata, metadata })) {
        return infoOf({ ...row, metadata: metadata.text })
      }
    }
  }

  appendOnce(append: SingleAppend): Promise<SessionInfo | undefined> {
    return this.#unowned.append(append)
  }

  async erase(): Promise<void> {
    await cutDeletedLogs(this.engine, this.#sealer)
    await this.engine.erase?.()
  }

  async close(): Promise<void> {
    await this.#unowned.close()
    this.#sealer.close()
    await this.engine.close()
  }

  async #rowOf(id: string, within?: LabelFilter): Promise<SessionRow | undefined> {
    const [row] = (await this.engine.find(id, OWN_LOG)) ?? []
    return row && isWithin(row, within) ? row : undefined
  }

  async #reheader(changes: readonly { id: string; header: SessionHeader }[]): Promise<void> {
    const rows: Parameters<Engine['reheader']>[0] = []
    // An earlier change may have moved the log that a later one names.
    const moved = new Map<string, SessionRow | undefined>()
    for (const { id, header } of changes) {
      const row = moved.has(id) ? moved.get(id) : await this.#rowOf(id)
      if (!row) throw sessionNotFound(id, this.location)
      moved.set(id, undefined).set(header.id, row)
      rows.push({ log: row.log, header: headerRowOf(header, row.salt) })
    }
    await this.engine.reheader(rows)
  }

  async #compact(progress?: (done: number, total: number) => void): Promise<void> {
    const total = await sealAll(this.engine, this.#sealer, progress)
    await this.#wipe()
    progress?.(total, total)
  }

  async #wipe(): Promise<void> {
    await cutDeletedLogs(this.engine, this.#sealer)
    await this.engine.vacuum()
  }
}
