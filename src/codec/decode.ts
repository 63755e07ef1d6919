import { TurnkeepError } from '../model/errors.ts'
import { isObject } from '../model/json.ts'
import { parseJson } from '../model/parse-json.ts'
import type { SessionEvent } from '../model/types.ts'
import { restoreArrays } from './arrays.ts'
import { type ByteReader, malformed } from './bytes.ts'
import { type Envelope, Form, openSection, Section } from './envelope.ts'
import { parseReferences, withStrings } from './references.ts'
import { expandRun, MAX_RUN_EVENTS, partOf, type Run } from './run.ts'
import { parseStreamedRun } from './run-text.ts'
import { isRun, type Piece } from './verbatim.ts'

export interface Selection {
  from: number
  /** Exclusive. */
  to: number
  types?: ReadonlySet<string>
}

/** Picks the lone events that are not to be parsed, by their seq and the bytes that they take in two sections. */
export type VerbatimRule = (seq: number, lengthsBytes: number, textBytes: number) => boolean

/** Decodes a block a run at a time. A run that is not selected is passed over without parsing it. */
export class BlockDecoder {
  readonly #envelope: Envelope
  readonly #selection: Selection
  readonly #end: number
  readonly #index: ByteReader
  readonly #types: string[] = []
  /** Decompressed only once a run is selected. */
  #columns: Record<'numbers' | 'lengths' | 'text', ByteReader> | undefined
  #seq: number
  #time = 0
  // Where the next run begins in each section.
  #numbersAt = 0
  #lengthsAt = 0
  #textAt = 0

  constructor(envelope: Envelope, start: number, selection: Selection) {
    this.#envelope = envelope
    this.#selection = selection
    this.#seq = start
    this.#end = start + envelope.count
    this.#index = openSection(envelope, Section.index)
  }

  /** The next run that holds a selected event, whole. */
  next(): Run | undefined
  next(isVerbatim: VerbatimRule): Piece | undefined
  next(isVerbatim?: VerbatimRule): Piece | undefined {
    try {
      while (this.#seq < Math.min(this.#end, this.#selection.to)) {
        const run = this.#step(isVerbatim)
        if (run) return run
      }
      return undefined
    } catch (cause) {
      throw cause instanceof TurnkeepError ? cause : malformed('holds text that is not an event', cause)
    }
  }

  #step(isVerbatim?: VerbatimRule): Piece | undefined {
    const index = this.#index
    const typeNumber = index.count()
    if (typeNumber === this.#types.length) this.#types.push(index.text(index.count()))
    const type = this.#types[typeNumber]
    this.#time = index.after(this.#time)
    // A count of 0 marks a lone event, which has no slot and may have lifted arrays.
    const count = index.count()
    const slot = count > 0 ? index.count() : 0
    const seq = this.#seq
    this.#seq += Math.max(count, 1)
    if (!type || count > MAX_RUN_EVENTS || this.#seq > this.#end) throw malformed('has a false index')
    const [numbersAt, lengthsAt, textAt] = [this.#numbersAt, this.#lengthsAt, this.#textAt]
    this.#numbersAt += index.count()
    this.#lengthsAt += index.count()
    this.#textAt += index.count()
    const { from, types } = this.#selection
    if (this.#seq <= from || (types && !types.has(type))) return undefined

    this.#columns ??= {
      numbers: openSection(this.#envelope, Section.numbers),
      lengths: openSection(this.#envelope, Section.lengths),
      text: openSection(this.#envelope, Section.text),
    }
    const numbers = this.#columns.numbers.part(numbersAt, this.#numbersAt)
    const lengths = this.#columns.lengths.part(lengthsAt, this.#lengthsAt)
    const json = this.#columns.text.part(textAt, this.#textAt)
    if (count === 0 && isVerbatim?.(seq, lengths.left, json.left)) {
      return { type, seq, time: this.#time, numbers: numbers.rest(), lengths: lengths.rest(), text: json.rest() }
    }
    const parse = count > 0 && this.#envelope.form === Form.loose ? parseStreamedRun : parseJson
    const [text, body, references] = parse(json.text(json.left))
    if (typeof text !== 'string' || !isObject(body) || body.data === undefined) throw malformed('lacks an event')
    const run: Run = { type, seq, times: [this.#time], body, slot, text: count > 0 ? text : '', lengths: [] }
    if (count > 0) readColumns(run, count, numbers, lengths)
    else restoreArrays(body, text, { numbers, lengths })
    if (count === 0 && references !== undefined) run.references = parseReferences(references)
    if (numbers.left > 0 || lengths.left > 0) throw malformed('has columns that do not fit its events')
    return run
  }
}

/** False if a block has no event of these types. Its index spells out each type that it has. */
export function mayHaveTypes(envelope: Envelope, types: ReadonlySet<string>): boolean {
  try {
    const index = openSection(envelope, Section.index).rest()
    return [...types].some((type) => index.includes(type))
  } catch {
    // Decoding the block reports this.
    return false
  }
}

function readColumns(run: Run, count: number, numbers: ByteReader, lengths: ByteReader): void {
  for (let time = run.times[0] as number; run.times.length < count; ) {
    time = numbers.after(time)
    run.times.push(time)
  }
  let total = 0
  while (run.slot > 0 && run.lengths.length < count) {
    const length = lengths.count()
    run.lengths.push(length)
    total += length
  }
  if (total !== run.text.length) throw malformed('has strings that do not add up to their text')
}

/** All of a block before the seq `to`. */
export function decodePieces(envelope: Envelope, start: number, isVerbatim: VerbatimRule, to = Infinity): Piece[] {
  const decoder = new BlockDecoder(envelope, start, { from: start, to })
  const pieces: Piece[] = []
  for (let piece = decoder.next(isVerbatim); piece; piece = decoder.next(isVerbatim)) {
    pieces.push(isRun(piece) ? partOf(piece, piece.seq, to, 0) : piece)
  }
  return pieces
}

/** Like `decodePieces`, with every event parsed. */
export function decodeRuns(envelope: Envelope, start: number, to = Infinity): Run[] {
  return decodePieces(envelope, start, () => false, to) as Run[]
}

/** Like `decodeRuns`, as events. It throws at a reference, unless `textOf` has its string. */
export function decodeBlock(
  envelope: Envelope,
  start: number,
  to = Infinity,
  textOf: (key: string) => string | undefined = () => undefined,
): SessionEvent[] {
  const events: SessionEvent[] = []
  for (const run of decodeRuns(envelope, start, to)) expandRun(withStrings(run, textOf), events)
  return events
}
