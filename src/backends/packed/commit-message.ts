// A group commit on its way to the helper, as one buffer. That costs a fraction of what serialising objects would.
import type { Block } from '../../codec/encode.ts'
import type { SharedString } from '../../codec/shared-string.ts'
import type { PackedWrite } from './writes.ts'

export interface QueuedWrite {
  write: PackedWrite
  blocks: readonly Block[]
  /** Those that the write's `uses` name. */
  strings?: SharedString[]
}

const LENGTH_BYTES = 4

/** The size of some JSON, the JSON, and then all bytes. The JSON has each block's start or string's key, and its size. */
export function encodeCommit(group: readonly QueuedWrite[]): Buffer {
  const parts: Uint8Array[] = []
  let size = 0
  const described = group.map(({ write, blocks, strings }) => {
    const fields: unknown[] = [write]
    for (const part of strings ? [...blocks, ...strings] : blocks) {
      fields.push('key' in part ? part.key : part.start, part.bytes.length)
      parts.push(part.bytes)
      size += part.bytes.length
    }
    return fields
  })
  const json = JSON.stringify(described)
  let at = LENGTH_BYTES + Buffer.byteLength(json)
  const message = Buffer.allocUnsafe(at + size)
  message.writeUInt32LE(at)
  message.write(json, LENGTH_BYTES)
  for (const bytes of parts) {
    message.set(bytes, at)
    at += bytes.length
  }
  return message
}

export function decodeCommit({ buffer, byteOffset, length }: Uint8Array): QueuedWrite[] {
  const message = Buffer.from(buffer, byteOffset, length)
  let at = message.readUInt32LE()
  const described: [PackedWrite, ...(number | string)[]][] = JSON.parse(message.toString('utf8', LENGTH_BYTES, at))
  return described.map((fields) => {
    const blocks: Block[] = []
    const strings: SharedString[] = []
    for (let field = 1; field < fields.length; field += 2) {
      const [name, end] = [fields[field] as number | string, at + (fields[field + 1] as number)]
      if (typeof name === 'string') strings.push({ key: name, bytes: message.subarray(at, end) })
      else blocks.push({ start: name, bytes: message.subarray(at, end) })
      at = end
    }
    return { write: fields[0], blocks, strings }
  })
}
