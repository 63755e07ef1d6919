// The outside of a block: checksum, form, event count and four sections. docs/storage.md has the format.
import { promisify } from 'node:util'
import zlib from 'node:zlib'
import { TurnkeepError } from '../model/errors.ts'
import { MAX_EVENT_BYTES, MiB } from '../model/limits.ts'
import { ByteReader, ByteWriter, malformed } from './bytes.ts'

/** Loose blocks are not compressed. A tight block is a sealed one that `compact` need not seal again. */
export const Form = { loose: 0, sealed: 1, tight: 2 } as const
export type Form = (typeof Form)[keyof typeof Form]

export type SealedForm = Exclude<Form, typeof Form.loose>

export const Section = { index: 0, numbers: 1, lengths: 2, text: 3 } as const
export type Section = (typeof Section)[keyof typeof Section]

const SECTIONS = 4
export const CHECKSUM_BYTES = 4
const { ZSTD_c_compressionLevel: LEVEL, ZSTD_c_minMatch: SHORTEST_MATCH } = zlib.constants
const ZSTD = {
  [Form.sealed]: { [LEVEL]: 6 },
  [Form.tight]: { [LEVEL]: 19 },
  /** For a commit that waits for its seal. It is twice as fast, and gives 3 to 5 percent more. */
  hurried: { [LEVEL]: 3 },
  /** Among small numbers, or in an image, short matches are chance and cost more than they save. */
  bytes: { [LEVEL]: 1, [SHORTEST_MATCH]: 7 },
}
export type Effort = keyof typeof ZSTD
const SMALLEST_TO_COMPRESS = 48
/**
 * A block is closed well before this, but its last event may be of the largest size. An event weighs up to a third
 * more than its JSON, since each `[],` in it may take a byte of the lengths too.
 */
const MAX_WEIGHT = Math.ceil((MAX_EVENT_BYTES * 4) / 3) + 16 * MiB

/** A block's weight says what decoding it costs, and counts events as well as bytes. Limits on blocks are weights. */
export function weightOf(plainBytes: number, count: number): number {
  return plainBytes + 4 * count
}

export interface Envelope {
  form: Form
  count: number
  weight: number
  bytes: Buffer
  /** For each section: where it is stored, its stored size and its plain size. */
  places: number[]
  /** The section `text` in plain, from `openTextAhead` until `openSection` has taken it. */
  text?: Buffer
}

const head = new ByteWriter()

/** A block without its checksum, which `stamp` adds once the block's place is known. */
export function wrap(form: Form, count: number, sections: readonly ByteWriter[], effort?: Effort): Buffer {
  // A block that `unwrap` would refuse must never be acknowledged.
  if (
    weightOf(
      sections.reduce((bytes, { length }) => bytes + length, 0),
      count,
    ) > MAX_WEIGHT
  ) {
    throw new TurnkeepError('LIMIT_EXCEEDED', 'An event is too large to be stored. Make it smaller.')
  }
  head.clear()
  for (let byte = 0; byte < CHECKSUM_BYTES; byte++) head.count(0)
  head.count(form)
  head.count(count)
  for (const section of sections) head.count(section.length)
  if (form === Form.loose) {
    for (const section of sections) head.add(section)
    return Buffer.from(head.view())
  }
  const stored = sections.map((section, index) => {
    const isNumbers = form === Form.sealed && (index === Section.numbers || index === Section.lengths)
    return compress(section.view(), isNumbers ? 'bytes' : (effort ?? form))
  })
  for (const section of stored) head.count(section.length)
  return Buffer.concat([head.view(), ...stored])
}

export function unwrap(bytes: Buffer): Envelope {
  const reader = new ByteReader(bytes)
  reader.skip(CHECKSUM_BYTES)
  const form = reader.count()
  if (form > Form.tight) throw malformed(`has the unknown form ${form}`)
  const count = reader.count()
  const places = new Array<number>(SECTIONS * 3)
  let plainBytes = 0
  for (let at = 0; at < places.length; at += 3) {
    const size = reader.count()
    places[at + 1] = size
    places[at + 2] = size
    plainBytes += size
  }
  if (form !== Form.loose) for (let at = 0; at < places.length; at += 3) places[at + 1] = reader.count()
  for (let at = 0; at < places.length; at += 3) places[at] = reader.skip(places[at + 1] as number)
  const weight = weightOf(plainBytes, count)
  if (count === 0 || reader.left > 0 || weight > MAX_WEIGHT) throw malformed('has an impossible size')
  return { form: form as Form, count, weight, bytes, places }
}

export function openSection(envelope: Envelope, section: Section): ByteReader {
  const { bytes, places, text } = envelope
  if (text && section === Section.text) {
    envelope.text = undefined
    return new ByteReader(text)
  }
  const at = places[section * 3] as number
  const end = at + (places[section * 3 + 1] as number)
  const plainSize = places[section * 3 + 2] as number
  if (end - at === plainSize) return new ByteReader(bytes, at, end)
  return new ByteReader(decompress(bytes.subarray(at, end), plainSize))
}

/** Decompresses the largest section on another thread. Damage is left for `openSection` to report. */
export async function openTextAhead(envelope: Envelope): Promise<void> {
  const [at, size, plainSize] = envelope.places.slice(Section.text * 3) as [number, number, number]
  if (size === plainSize) return
  envelope.text = await decompressApart(envelope.bytes.subarray(at, at + size), plainSize)
}

/** Like `decompress`, on one of Node's own threads. Undefined where that would throw. */
export async function decompressApart(stored: Buffer, plainSize: number): Promise<Buffer | undefined> {
  const plain = await promisify(zlib.zstdDecompress)(stored, roomFor(plainSize)).catch(() => undefined)
  return plain?.length === plainSize ? plain : undefined
}

const roomFor = (plainSize: number) => ({ maxOutputLength: plainSize, chunkSize: plainSize + 64 })

/** Gives `plain` itself unless a zstd frame is smaller. */
export function compress(plain: Buffer, effort: Effort): Buffer {
  if (plain.length < SMALLEST_TO_COMPRESS) return plain
  const options = { params: ZSTD[effort], chunkSize: Math.max(plain.length >> 1, 1024), pledgedSrcSize: plain.length }
  const compressed = zlib.zstdCompressSync(plain, options)
  return compressed.length < plain.length ? compressed : plain
}

export function decompress(stored: Buffer, plainSize: number): Buffer {
  let plain: Buffer
  try {
    plain = zlib.zstdDecompressSync(stored, roomFor(plainSize))
  } catch (cause) {
    throw malformed('does not decompress', cause)
  }
  if (plain.length !== plainSize) throw malformed('decompresses to the wrong size')
  return plain
}

/** Covers the block's place too, so that a whole block under the wrong log or seq does not pass. */
function checksumAt(bytes: Buffer, salt: number, start: number): number {
  return zlib.crc32(bytes.subarray(CHECKSUM_BYTES), (salt ^ start) >>> 0)
}

export function stamp(bytes: Buffer, salt: number, start: number): void {
  bytes.writeUInt32LE(checksumAt(bytes, salt, start))
}

export function isIntact(bytes: Buffer, salt: number, start: number): boolean {
  return bytes.length > CHECKSUM_BYTES && bytes.readUInt32LE() === checksumAt(bytes, salt, start)
}
