// Items hold values that JSON does not. Each is stored as `{ $: kind, value }`, and an item's own key that starts
// with `$` gets one more, so nothing that an item holds can be mistaken for one. Pure.
import { types } from 'node:util'
import { TurnkeepError } from '../../model/errors.ts'
import { isObject } from '../../model/json.ts'
import { MAX_DEPTH } from '../../model/limits.ts'
import type { Json } from '../../model/types.ts'
import { invalid } from '../../model/validate.ts'
import { digestOf } from '../shared/progress.ts'

// A copy with a buffer of its own: a small Buffer is a view of a pool that holds other data.
const bytesOf = (base64: string) => new Uint8Array(Buffer.from(base64, 'base64'))

const DECODERS = new Map<unknown, (value: string) => unknown>([
  ['undefined', () => undefined],
  ['number', Number],
  ['bigint', BigInt],
  ['date', (value) => new Date(Number(value))],
  ['bytes', bytesOf],
  ['buffer', (value) => bytesOf(value).buffer],
])

function tagged(value: unknown): Json | undefined {
  if (value === undefined) return { $: 'undefined' }
  if (typeof value === 'bigint') return { $: 'bigint', value: String(value) }
  if (typeof value === 'number' && !Number.isFinite(value)) return { $: 'number', value: String(value) }
  if (Object.is(value, -0)) return { $: 'number', value: '-0' }
  if (typeof value !== 'object') return undefined
  if (types.isDate(value)) return { $: 'date', value: String(value.getTime()) }
  if (types.isUint8Array(value)) return { $: 'bytes', value: Buffer.from(value).toString('base64') }
  return types.isArrayBuffer(value) ? { $: 'buffer', value: Buffer.from(value).toString('base64') } : undefined
}

/** A copy of `value` as JSON. As in `structuredClone`, an instance of a user's class becomes a plain object. */
export function encode(value: unknown, depth = 0): Json {
  if (depth > MAX_DEPTH) {
    throw new TurnkeepError(
      'LIMIT_EXCEEDED',
      `An item has a cycle, or nests deeper than ${MAX_DEPTH} levels. Flatten it.`,
    )
  }
  const tag = tagged(value)
  if (tag) return tag
  if (value === null || ['string', 'number', 'boolean'].includes(typeof value)) return value as Json
  if (Array.isArray(value)) return Array.from(value, (member) => encode(member, depth + 1))
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1)
  if (kind !== 'Object')
    throw invalid(`An item holds a value of type ${kind}. Convert it to plain JSON or a Uint8Array.`)
  const fields = Object.entries(value as object)
  return Object.fromEntries(fields.map(([key, field]) => [key.replace(/^\$/, '$$$$'), encode(field, depth + 1)]))
}

export function decode(json: Json | undefined): unknown {
  if (Array.isArray(json)) return json.map(decode)
  if (!isObject(json)) return json
  const decoder = DECODERS.get(json.$)
  if (decoder) return decoder(String(json.value))
  return Object.fromEntries(Object.entries(json).map(([key, field]) => [key.replace(/^\$/, ''), decode(field)]))
}

function sorted(json: Json | undefined): unknown {
  if (Array.isArray(json)) return json.map(sorted)
  if (!isObject(json)) return json
  return Object.fromEntries(
    Object.keys(json)
      .sort()
      .map((key) => [key, sorted(json[key])]),
  )
}

/** The same for encoded values that differ only in the order of their keys. */
export function fingerprint(json: Json): string {
  return digestOf(sorted(json))
}
