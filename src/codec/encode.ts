import { liftArrays } from './arrays.ts'
import { ByteWriter } from './bytes.ts'
import { type Effort, type Form, weightOf, wrap } from './envelope.ts'
import { storedReferences } from './references.ts'
import type { Run } from './run.ts'
import { isRun, type Piece, type Verbatim } from './verbatim.ts'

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
const columns = { numbers, lengths, text }

/** Encodes runs with consecutive seqs. A block is closed once it weighs `maxWeight`. */
export function encodeBlocks(runs: readonly Piece[], form: Form, maxWeight: number, effort?: Effort): EncodedBlock[] {
  const blocks: EncodedBlock[] = []
  for (let at = 0; at < runs.length; ) {
    const start = (runs[at] as Piece).seq
    const types = new Map<string, number>()
    let [count, weight, previousTime] = [0, 0, 0]
    try {
      for (; at < runs.length && weight < maxWeight; at++) {
        const run = runs[at] as Piece
        const time = isRun(run) ? (run.times[0] as number) : run.time
        writeType(run.type, types)
        index.gap(previousTime, time)
        previousTime = time
        if (isRun(run)) writeRun(run)
        else writeVerbatim(run)
        count += isRun(run) ? run.times.length : 1
        weight = weightOf(index.length + numbers.length + lengths.length + text.length, count)
      }
      blocks.push({ start, bytes: wrap(form, count, sections, effort), weight })
    } finally {
      for (const section of sections) section.clear()
    }
  }
  return blocks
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

function writeRun({ times, body, slot, text: joined, lengths: sizes, references }: Run): void {
  const numbersStart = numbers.length
  const lengthsStart = lengths.length
  const textStart = text.length
  const isLone = times.length === 1 && slot === 0
  index.count(isLone ? 0 : times.length)
  if (!isLone) index.count(slot)
  for (let at = 1; at < times.length; at++) numbers.gap(times[at - 1] as number, times[at] as number)
  for (const size of sizes) lengths.count(size)
  const fields = isLone ? liftArrays(body, columns) : [joined, body]
  text.text(JSON.stringify(references ? [...fields, storedReferences(references)] : fields))
  index.count(numbers.length - numbersStart)
  index.count(lengths.length - lengthsStart)
  index.count(text.length - textStart)
}

function writeVerbatim(event: Verbatim): void {
  index.count(0)
  for (const name of ['numbers', 'lengths', 'text'] as const) {
    index.count(event[name].length)
    columns[name].bytes(event[name])
  }
}
