// A long string in its stored form, apart from the blocks that use it. docs/storage.md has the format.
import { createHash } from 'node:crypto'
import zlib from 'node:zlib'
import { TurnkeepError } from '../model/errors.ts'
import { MAX_EVENT_BYTES, MiB } from '../model/limits.ts'
import { ByteReader, ByteWriter } from './bytes.ts'
import { CHECKSUM_BYTES, compress, decompress, decompressApart, type Effort } from './envelope.ts'

export interface SharedString {
  /** A digest of the string and its family, so that only a log and its forks have a key in common. */
  key: string
  bytes: Uint8Array
}

/** By their number in the stored form. UTF-16 is for text with half a surrogate pair. */
const ENCODINGS = ['utf8', 'utf16le', 'base64'] as const
const LARGE_BYTES = 2 * MiB
const KEY_BYTES = 16
export const KEY_PATTERN = /^[\w-]{22}$/
/** The start of base64, bare or in a data URL. Hex digits alone compress better as text. */
const BASE64_START = /^(data:[ -~]{0,200}?;base64,)?(?![\da-fA-F]{64})[\dA-Za-z+/]{64}/

/** A string as bytes: `prefix` in ASCII, and then the rest in an encoding. */
export interface PlainString {
  key: string
  encoding: (typeof ENCODINGS)[number]
  prefix: string
  rest: Buffer
}

export function plainStringOf(text: string, family: number): PlainString {
  const plain = asBase64(text) ?? asText(text)
  const digest = createHash('sha256')
    .update(`${family} ${plain.encoding} ${plain.prefix}\n`)
    .update(plain.rest)
    .digest()
  return { ...plain, key: digest.toString('base64url', 0, KEY_BYTES) }
}

function asBase64(text: string): Omit<PlainString, 'key'> | undefined {
  const start = BASE64_START.exec(text)
  if (!start) return undefined
  const prefix = start[1] ?? ''
  const encoded = text.slice(prefix.length)
  const rest = Buffer.from(encoded, 'base64')
  return rest.toString('base64') === encoded ? { encoding: 'base64', prefix, rest } : undefined
}

function asText(text: string): Omit<PlainString, 'key'> {
  const encoding = text.isWellFormed() ? 'utf8' : 'utf16le'
  return { encoding, prefix: '', rest: Buffer.from(text, encoding) }
}

const head = new ByteWriter()

export function encodeString({ key, encoding, prefix, rest }: PlainString, effort: Effort): SharedString {
  head.clear()
  for (let byte = 0; byte < CHECKSUM_BYTES; byte++) head.count(0)
  head.count(ENCODINGS.indexOf(encoding))
  head.count(prefix.length)
  head.text(prefix)
  head.count(rest.length)
  // Base64 mostly holds images, on which more effort gains nothing.
  const bytes = Buffer.concat([head.view(), compress(rest, encoding === 'base64' ? 'bytes' : effort)])
  bytes.writeUInt32LE(checksumOf(bytes, key))
  return { key, bytes }
}

/** Throws `CORRUPT` at damage. */
export function decodeString(stored: SharedString): string {
  const { prefix, encoding, size, rest } = unwrapString(stored)
  return prefix + (rest.length === size ? rest : decompress(rest, size)).toString(encoding)
}

/** Like `decodeString`, for a string whose decompression would hold up the event loop. Undefined for others, and at damage. */
export async function decodeLargeString(stored: SharedString): Promise<string | undefined> {
  try {
    // Its size is read before its checksum is, which takes a pass over it.
    if (fieldsOf(stored).size < LARGE_BYTES) return undefined
    const { prefix, encoding, size, rest } = unwrapString(stored)
    const plain = rest.length === size ? rest : await decompressApart(rest, size)
    return plain && prefix + plain.toString(encoding)
  } catch {
    return undefined
  }
}

function fieldsOf({ bytes: stored }: SharedString) {
  const bytes = Buffer.from(stored.buffer, stored.byteOffset, stored.length)
  const reader = new ByteReader(bytes, CHECKSUM_BYTES)
  const encoding = ENCODINGS[reader.count()]
  return { encoding, prefix: reader.text(reader.count()), size: reader.count(), rest: reader.rest() }
}

function unwrapString(string: SharedString) {
  const { key, bytes: stored } = string
  const bytes = Buffer.from(stored.buffer, stored.byteOffset, stored.length)
  if (bytes.length <= CHECKSUM_BYTES || bytes.readUInt32LE() !== checksumOf(bytes, key)) {
    throw new TurnkeepError('CORRUPT', 'a shared string fails its checksum')
  }
  const { encoding, prefix, size, rest } = fieldsOf(string)
  if (!encoding || size === 0 || size > 2 * MAX_EVENT_BYTES) {
    throw new TurnkeepError('CORRUPT', 'a shared string has an impossible form')
  }
  return { encoding, prefix, size, rest }
}

/** Covers the key too, so that a whole string under another's key does not pass. */
function checksumOf(bytes: Buffer, key: string): number {
  return zlib.crc32(bytes.subarray(CHECKSUM_BYTES), zlib.crc32(key))
}
