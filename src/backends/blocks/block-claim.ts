import type { EncodedBlock } from '../../codec/encode.ts'
import { hasCode } from '../../model/errors.ts'
import { corrupt, sessionNotFound } from '../../model/failures.ts'
import type { SessionEvent, SessionHeader, SessionInfo, SetAside } from '../../model/types.ts'
import type { Claim, Commit, Fork, Hole, Loaded } from '../../store/backend.ts'
import { HoleError, type LogSpan, OWN_LOG, spansOf } from './chain.ts'
import { type Contents, looseBlocks, newLogOf, newSalt, nextOf } from './commits.ts'
import type { Engine, Head, NewLog, Ownership, SessionRow } from './engine.ts'
import { readSpan } from './read.ts'
import { BAD_METADATA, isWithin, metadataOf, requireInfo } from './records.ts'
import { scanSession } from './scan.ts'
import { type SealedAhead, sealAhead } from './seal-ahead.ts'
import type { Sealer } from './sealer.ts'
import type { Tail } from './tail.ts'
import type { Tails } from './tails.ts'

export interface ClaimContext {
  engine: Engine
  sealer: Sealer
  tails: Tails
  /** The row that each result of `stat` was made from. */
  rows: WeakMap<SessionInfo, SessionRow>
}

export class BlockClaim implements Claim<EncodedBlock[]> {
  readonly #id: string
  readonly #ownership: Ownership
  readonly #context: ClaimContext
  /** A first append that failed may still have been stored. When it is repeated, the engine knows it by this salt. */
  readonly #firstSalt = newSalt()
  #stored: { log: number; head: Head; tail: Tail } | undefined
  #broken: { info: SessionInfo; log: number; seq: number } | undefined
  #hasAppended = false

  constructor(id: string, ownership: Ownership, context: ClaimContext) {
    this.#id = id
    this.#ownership = ownership
    this.#context = context
  }

  async exists(): Promise<boolean> {
    return (await this.#context.engine.find(this.#id, OWN_LOG)) !== undefined
  }

  async load(): Promise<Loaded | undefined> {
    const { engine, tails } = this.#context
    const logs = await engine.find(this.#id)
    if (!logs) return undefined
    const [row] = logs
    const info = requireInfo(this.#id, row, engine.location)
    let spans: LogSpan[] = []
    try {
      spans = spansOf(logs)
      this.#stored = { log: row.log, head: row, tail: await tails.check(spans) }
      return { info }
    } catch (error) {
      if (!(error instanceof HoleError)) throw error
      const hole: Hole = { seq: error.seq, reason: error.message }
      const updatedAt = await this.#timeBefore(hole.seq, spans, info.header)
      this.#broken = { info: { ...info, eventCount: hole.seq, updatedAt }, log: row.log, seq: hole.seq }
      return { info: this.#broken.info, hole }
    }
  }

  /** The id moves to a new log that inherits the sound part, so that the events of a log never change. */
  async cut(): Promise<SetAside> {
    if (!this.#broken) throw new Error('there is no hole to cut at')
    const { info, log, seq } = this.#broken
    const { engine } = this.#context
    const setAside = { seq, records: 0, bytes: 0, location: '' }
    const scanned = scanSession(engine, this.#id, seq)
    async function* lines() {
      for await (const item of scanned) {
        const values =
          'events' in item ? item.events : [{ ...item, unreadable: Buffer.from(item.unreadable).toString('base64') }]
        const bytes = Buffer.from(values.map((value) => `${JSON.stringify(value)}\n`).join(''))
        setAside.records++
        setAside.bytes += bytes.length
        yield bytes
      }
    }
    setAside.location = await engine.upkeep.setAside(this.#id, `log-${log}-from-seq-${seq}.jsonl`, lines())
    const { header, updatedAt, summary } = info
    await this.#inherit(this.#id, log, seq, (row) => {
      const metadata = metadataOf(row)
      if (!metadata) throw corrupt(this.#id, engine.location, { reason: BAD_METADATA })
      return { header, metadata, to: seq, updatedAt, summary, blocks: [] }
    })
    return setAside
  }

  encode(events: readonly SessionEvent[]): EncodedBlock[] {
    return looseBlocks(events)
  }

  checkAndEncode(events: readonly SessionEvent[], check: (index: number) => void) {
    const batch = looseBlocks(events, check)
    return { batch, bytes: batch.reduce((bytes, { weight }) => bytes + weight, 0) }
  }

  async append({ header, create, to, batches, updatedAt, summary }: Commit<EncodedBlock[]>): Promise<void> {
    const blocks = batches.length === 1 ? (batches[0] as EncodedBlock[]) : batches.flat()
    const growth = { to, updatedAt, summary, blocks }
    const [stored, { sealer }] = [this.#stored, this.#context]
    let sealed: SealedAhead | undefined
    if (stored) {
      const { log, head, tail } = stored
      if (tail.backlog) await tail.backlog
      const append = nextOf(log, head, growth)
      if (tail.isSealed) sealed = await sealAhead(sealer, this.#ownership, { ...head, log }, blocks)
      await this.#ownership.append(sealed ? { ...append, ...sealed } : append)
      stored.head = append.head
    } else {
      const made = newLogOf({ header, metadata: { labels: create?.labels ?? {} }, ...growth }, this.#firstSalt)
      sealed = await sealAhead(sealer, this.#ownership, made.head, blocks)
      await this.#create({ ...made, ...sealed })
    }
    if (sealed) this.#stored?.tail.grewSealed(sealed.blocks)
    else this.#grew(to, blocks)
  }

  async fork({
    header,
    labels,
    parent,
    within,
    at,
    to,
    batch,
    summary,
    updatedAt,
  }: Fork<EncodedBlock[]>): Promise<void> {
    const { engine, rows } = this.#context
    const { id } = parent.header
    await this.#inherit(id, rows.get(parent)?.log, at, (row) => {
      if (!isWithin(row, within)) throw sessionNotFound(id, engine.location)
      return { header, metadata: { labels }, to, updatedAt, summary, blocks: batch }
    })
    if (batch.length > 0) this.#grew(to, batch)
  }

  remove(): Promise<boolean> {
    return this.#ownership.remove()
  }

  /** Sealing needs no ownership, so the next owner does not wait for it. */
  async release(): Promise<void> {
    try {
      await this.#ownership.release()
    } finally {
      if (this.#hasAppended) await this.#stored?.tail.finish()
    }
  }

  #grew(head: number, blocks: EncodedBlock[]): void {
    this.#hasAppended = true
    this.#stored?.tail.grew(head, blocks)
  }

  async #timeBefore(seq: number, spans: LogSpan[], header: SessionHeader): Promise<number> {
    const span = spans.findLast(({ from }) => from < seq)
    if (span)
      for await (const [last] of readSpan(this.#context.engine, { ...span, from: seq - 1, to: seq }))
        if (last) return last.time
    return header.createdAt
  }

  /** Creates a log that inherits the events before `at` from the session `id`, which must have `log` if that is given. */
  async #inherit(id: string, log: number | undefined, at: number, contentsFor: (source: SessionRow) => Contents) {
    const { engine } = this.#context
    const from = at > 0 ? at - 1 : OWN_LOG
    for (let refused: SessionRow | undefined; ; ) {
      const logs = await engine.find(id, from)
      const source = logs?.[0]
      if (
        !source ||
        source.log !== (log ?? source.log) ||
        source.head < at ||
        (refused && refused.metadata === source.metadata)
      ) {
        throw sessionNotFound(id, engine.location)
      }
      const contents = contentsFor(source)
      try {
        // The base is the log that holds event `at - 1` itself, so no chain has a link that adds nothing.
        const base = at > 0 ? { log: (spansOf(logs, from)[0] as LogSpan).log, end: at } : undefined
        const newLog = newLogOf(contents, newSalt(), base)
        return await this.#create({ ...newLog, source: { id, log: source.log, metadata: source.metadata } })
      } catch (error) {
        if (error instanceof HoleError) throw corrupt(id, engine.location, { seq: error.seq, reason: error.message })
        if (!hasCode(error, 'SESSION_NOT_FOUND')) throw error
        // An update needs no ownership, so one may have changed the source's metadata meanwhile.
        refused = source
      }
    }
  }

  async #create(newLog: NewLog): Promise<void> {
    const log = await this.#ownership.create(newLog)
    this.#stored = { log, head: newLog.head, tail: this.#context.tails.begin(log, newLog.head) }
  }
}
