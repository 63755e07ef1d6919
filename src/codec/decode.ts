import { TurnkeepError } from '../model/errors.ts'
import { isObject } from '../model/json.ts'
import type { Json, JsonObject, SessionEvent } from '../model/types.ts'
import { restoreArrays } from './arrays.ts'
import { type ByteReader, malformed } from './bytes.ts'
import { MAX_RUN_EVENTS } from './encode.ts'
import { type Envelope, openSection, Section } from './envelope.ts'
import { makerOf } from './template.ts'

export interface Selection {
  from: number
  /** Exclusive. */
  to: number
  types?: ReadonlySet<string>
}

/** One event, or one run, as a block's index describes it. */
interface Segment {
  type: string
  seq: number
  time: number
  count: number
  slot: number
}

/** Decodes a block bit by bit. A segment that is not selected is passed over without parsing it. */
export class BlockDecoder {
  readonly #envelope: Envelope
  readonly #selection: Selection
  readonly #end: number
  readonly #index: ByteReader
  readonly #types: string[] = []
  #columns: { numbers: ByteReader; lengths: ByteReader; text: ByteReader } | undefined
  #seq: number
  #time = 0
  // Bytes of each section that belong to segments which were passed over.
  #skipped = { numbers: 0, lengths: 0, text: 0 }

  constructor(envelope: Envelope, start: number, selection: Selection) {
    this.#envelope = envelope
    this.#selection = selection
    this.#seq = start
    this.#end = start + envelope.count
    this.#index = openSection(envelope, Section.index)
  }

  /** Adds selected events to `events` until it holds `limit` or more. False once the block has no more. */
  readInto(events: SessionEvent[], limit: number): boolean {
    const end = Math.min(this.#end, this.#selection.to)
    try {
      while (this.#seq < end && events.length < limit) this.#step(events)
    } catch (cause) {
      throw cause instanceof TurnkeepError ? cause : malformed('holds text that is not an event', cause)
    }
    return this.#seq < end
  }

  #step(events: SessionEvent[]): void {
    const segment = this.#nextSegment()
    const numberBytes = this.#index.count()
    const lengthBytes = this.#index.count()
    const textBytes = this.#index.count()
    const { from, types } = this.#selection
    const skipped = this.#skipped
    if (this.#seq <= from || (types && !types.has(segment.type))) {
      skipped.numbers += numberBytes
      skipped.lengths += lengthBytes
      skipped.text += textBytes
      return
    }
    this.#columns ??= {
      numbers: openSection(this.#envelope, Section.numbers),
      lengths: openSection(this.#envelope, Section.lengths),
      text: openSection(this.#envelope, Section.text),
    }
    const { numbers, lengths, text } = this.#columns
    text.skip(skipped.text)
    const [joined, body] = JSON.parse(text.text(textBytes))
    if (typeof joined !== 'string' || !isObject(body) || body.data === undefined) throw malformed('lacks an event')
    const ends = [narrow(numbers, skipped.numbers, numberBytes), narrow(lengths, skipped.lengths, lengthBytes)] as const
    if (segment.count > 1) {
      expandRun(segment, body, joined, this.#columns, this.#selection, events)
    } else {
      restoreArrays(body, joined, this.#columns)
      events.push({ type: segment.type, seq: segment.seq, time: segment.time, ...body } as SessionEvent)
    }
    if (numbers.left > 0 || lengths.left > 0) throw malformed('has columns that do not fit its events')
    ;[numbers.end, lengths.end] = ends
    skipped.numbers = 0
    skipped.lengths = 0
    skipped.text = 0
  }

  #nextSegment(): Segment {
    const index = this.#index
    const number = index.count()
    if (number === this.#types.length) this.#types.push(index.text(index.count()))
    const type = this.#types[number]
    this.#time = index.after(this.#time)
    const count = index.count()
    const seq = this.#seq
    this.#seq += count
    if (!type || count === 0 || count > MAX_RUN_EVENTS || this.#seq > this.#end) throw malformed('has a false index')
    return { type, seq, time: this.#time, count, slot: count > 1 ? index.count() : 0 }
  }
}

/** Confines a column to one segment's bytes. Returns the column's own end. */
function narrow(column: ByteReader, skipped: number, bytes: number): number {
  const end = column.end
  column.skip(skipped)
  column.at = column.skip(bytes)
  column.end = column.at + bytes
  return end
}

function expandRun(
  { type, seq: first, time: firstTime, count, slot }: Segment,
  body: JsonObject,
  joined: string,
  { numbers, lengths }: { numbers: ByteReader; lengths: ByteReader },
  { from, to }: Selection,
  events: SessionEvent[],
): void {
  const isBare = Object.keys(body).length === 1
  const make = makerOf(isBare ? (body.data as Json) : body, slot)
  let time = firstTime
  let textAt = 0
  for (let seq = first; seq < first + count; seq++) {
    if (seq > first) time = numbers.after(time)
    const textStart = textAt
    if (slot > 0) textAt += lengths.count()
    if (seq < from || seq >= to) continue
    const made = make(joined.slice(textStart, textAt))
    events.push(isBare ? { type, seq, time, data: made } : ({ type, seq, time, ...(made as object) } as SessionEvent))
  }
  if (textAt !== joined.length) throw malformed('has strings that do not add up to their text')
}

/** The selected events of a block, all at once. */
export function decodeBlock(envelope: Envelope, start: number, events: SessionEvent[] = [], to = Infinity) {
  new BlockDecoder(envelope, start, { from: start, to }).readInto(events, Infinity)
  return events
}
