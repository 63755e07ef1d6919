import { TurnkeepError } from '../model/errors.ts'

/** A block that passed its checksum, or was never given one, and still does not decode. */
export function malformed(what: string, cause?: unknown): TurnkeepError {
  return new TurnkeepError('CORRUPT', `a block ${what}`, { cause })
}

const FIRST_CAPACITY = 1 << 16
const KEPT_CAPACITY = 1 << 22
/** A gap's first byte when the gap is too large to be exact. The value itself follows. It would read as -0. */
const ABSOLUTE = 1

/** A growing buffer of varints and text, made to be reused. */
export class ByteWriter {
  length = 0
  #bytes = Buffer.allocUnsafeSlow(FIRST_CAPACITY)

  /** A safe integer from 0, seven bits to a byte, lowest first. */
  count(value: number): void {
    this.#reserve(8)
    let rest = value
    while (rest > 127) {
      this.#bytes[this.length++] = (rest & 127) | 128
      rest = Math.floor(rest / 128)
    }
    this.#bytes[this.length++] = rest
  }

  /** The step from one safe integer to another: a sign bit, then its size. */
  gap(from: number, to: number): void {
    this.#reserve(2)
    let gap = to - from
    if (!Number.isSafeInteger(gap)) {
      this.#bytes[this.length++] = ABSOLUTE
      gap = to
    }
    const size = Math.abs(gap)
    this.#bytes[this.length++] = ((size & 63) << 1) | (gap < 0 ? 1 : 0) | (size > 63 ? 128 : 0)
    if (size > 63) this.count(Math.floor(size / 64))
  }

  /** Well-formed text, as UTF-8. */
  text(text: string): void {
    this.#reserve(text.length < FIRST_CAPACITY ? text.length * 3 : Buffer.byteLength(text))
    this.length += this.#bytes.write(text, this.length)
  }

  add(other: ByteWriter): void {
    this.#reserve(other.length)
    // A native copy costs more than it saves on a few bytes.
    if (other.length > 64) this.length += other.#bytes.copy(this.#bytes, this.length, 0, other.length)
    else for (let at = 0; at < other.length; at++) this.#bytes[this.length++] = other.#bytes[at] as number
  }

  bytes(bytes: Buffer): void {
    this.#reserve(bytes.length)
    this.#bytes.set(bytes, this.length)
    this.length += bytes.length
  }

  /** What was written, valid until the next write. */
  view(): Buffer {
    return this.#bytes.subarray(0, this.length)
  }

  clear(): void {
    this.length = 0
    if (this.#bytes.length > KEPT_CAPACITY) this.#bytes = Buffer.allocUnsafeSlow(FIRST_CAPACITY)
  }

  #reserve(bytes: number): void {
    if (this.length + bytes <= this.#bytes.length) return
    const larger = Buffer.allocUnsafeSlow(Math.max(this.#bytes.length * 2, this.length + bytes + FIRST_CAPACITY))
    this.#bytes.copy(larger, 0, 0, this.length)
    this.#bytes = larger
  }
}

/** Reads what a `ByteWriter` wrote, and never past `end`. */
export class ByteReader {
  readonly bytes: Buffer
  at: number
  readonly end: number

  constructor(bytes: Buffer, at = 0, end = bytes.length) {
    this.bytes = bytes
    this.at = at
    this.end = end
  }

  get left(): number {
    return this.end - this.at
  }

  count(): number {
    let byte = this.#byte()
    if (byte < 128) return byte
    let value = byte & 127
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.#byte()
      value += (byte & 127) * scale
    }
    return safe(value)
  }

  /** The value that a gap leads to. */
  after(from: number): number {
    let base = from
    let byte = this.#byte()
    // Most gaps are a small step up.
    if ((byte & 0x81) === 0) return safe(from + (byte >> 1))
    if (byte === ABSOLUTE) {
      base = 0
      byte = this.#byte()
    }
    const size = byte > 127 ? ((byte & 127) >> 1) + this.count() * 64 : byte >> 1
    return safe(byte & 1 ? base - size : base + size)
  }

  /** A reader of the bytes [from, to), counted from where this one stands. */
  part(from: number, to: number): ByteReader {
    if (to > this.left) throw malformed('ends too soon')
    return new ByteReader(this.bytes, this.at + from, this.at + to)
  }

  /** Passes over some bytes, and returns where they begin. */
  skip(bytes: number): number {
    if (bytes > this.left) throw malformed('ends too soon')
    this.at += bytes
    return this.at - bytes
  }

  /** A view of all that is left. */
  rest(): Buffer {
    return this.bytes.subarray(this.at, this.end)
  }

  text(bytes: number): string {
    return this.bytes.toString('utf8', this.skip(bytes), this.at)
  }

  #byte(): number {
    if (this.at >= this.end) throw malformed('ends too soon')
    return this.bytes[this.at++] as number
  }
}

function safe(value: number): number {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value
  throw malformed('holds a number that is out of range')
}
