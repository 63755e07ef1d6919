import type { JsonObject, SessionEvent } from '../model/types.ts'
import { liftArrays } from './arrays.ts'
import { ByteWriter } from './bytes.ts'
import { type Form, weightOf, wrap } from './envelope.ts'
import { makerOf, Template } from './template.ts'

/** Keeps a run small enough to decode as one page. */
export const MAX_RUN_EVENTS = 4096
const MAX_RUN_TEXT = 1 << 17

export interface Block {
  /** The seq of its first event. */
  start: number
  bytes: Buffer
}

export interface EncodedBlock extends Block {
  weight: number
}

const index = new ByteWriter()
const numbers = new ByteWriter()
const lengths = new ByteWriter()
const text = new ByteWriter()
const sections = [index, numbers, lengths, text]
const columns = { numbers, lengths }

/** Encodes valid events with consecutive seqs. A block is closed once it weighs `maxWeight`. */
export function encodeBlocks(events: readonly SessionEvent[], form: Form, maxWeight: number): EncodedBlock[] {
  const blocks: EncodedBlock[] = []
  try {
    for (let at = 0; at < events.length; ) {
      const first = at
      const types = new Map<string, number>()
      let previousTime = 0
      let weight = 0
      while (at < events.length && weight < maxWeight) {
        const { type, time } = events[at] as SessionEvent
        writeType(type, types)
        index.gap(previousTime, time)
        previousTime = time
        at += writeSegment(events, at)
        weight = weightOf(index.length + numbers.length + lengths.length + text.length, at - first)
      }
      const bytes = wrap(form, at - first, [index.view(), numbers.view(), lengths.view(), text.view()])
      blocks.push({ start: (events[first] as SessionEvent).seq, bytes, weight })
      for (const section of sections) section.clear()
    }
    return blocks
  } catch (error) {
    for (const section of sections) section.clear()
    throw error
  }
}

/** A type is spelt out the first time a block uses it, and numbered from then on. */
function writeType(type: string, types: Map<string, number>): void {
  const known = types.get(type)
  index.count(known ?? types.size)
  if (known !== undefined) return
  types.set(type, types.size)
  index.count(Buffer.byteLength(type))
  index.text(type)
}

/** Writes the run that begins at `at`, or else that one event. Returns how many events it took. */
function writeSegment(events: readonly SessionEvent[], at: number): number {
  const { type, seq: _seq, time, ...fields } = events[at] as SessionEvent
  const body = fields as JsonObject
  const before = [numbers.length, lengths.length, text.length] as const
  const template = events[at + 1]?.type === type ? new Template(body) : undefined
  let count = 1
  let joined = ''
  let previousTime = time
  for (let next = events[at + 1]; template && next?.type === type; next = events[at + count]) {
    const hadSlot = template.slot > 0
    if (count === MAX_RUN_EVENTS || joined.length > MAX_RUN_TEXT || !template.matches(next)) break
    if (template.slot > 0) {
      // The events before the first difference all had the first one's text.
      for (let same = hadSlot ? 0 : count; same > 0; same--) joined += addText(template.firstText)
      joined += addText(template.text)
    }
    numbers.gap(previousTime, next.time)
    previousTime = next.time
    count++
  }
  index.count(count)
  if (template && count > 1) {
    index.count(template.slot)
    text.text(JSON.stringify([joined, makerOf(body, template.slot)('')]))
  } else {
    text.text(JSON.stringify(liftArrays(body, columns)))
  }
  index.count(numbers.length - before[0])
  index.count(lengths.length - before[1])
  index.count(text.length - before[2])
  return count
}

function addText(piece: string): string {
  lengths.count(piece.length)
  return piece
}
