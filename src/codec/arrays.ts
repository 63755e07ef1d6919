// Arrays of integers and of short strings leave an event's JSON for columns, where they compress far better.
import type { Json, JsonObject } from '../model/types.ts'
import { type ByteReader, type ByteWriter, malformed } from './bytes.ts'

const Kind = { empty: 0, strings: 1, integers: 2, ascending: 3 }
const KINDS = 4
const SHORTEST_LIFTED = 2
const LONGEST_MEAN_STRING = 64

export interface Columns<Column> {
  numbers: Column
  lengths: Column
}

function kindOf(array: Json[]): number | undefined {
  if (array.length === 0) return Kind.empty
  if (array.length < SHORTEST_LIFTED) return undefined
  if (typeof array[0] === 'string') {
    let size = 0
    for (const item of array) size += typeof item === 'string' ? item.length : Infinity
    return size <= array.length * LONGEST_MEAN_STRING ? Kind.strings : undefined
  }
  let previous = -Infinity
  let kind = Kind.ascending
  for (const item of array) {
    if (!Number.isSafeInteger(item)) return undefined
    if ((item as number) <= previous) kind = Kind.integers
    previous = item as number
  }
  return kind
}

/** `body` with `[]` for each lifted array, and the strings of them all as one text. `body` is not changed. */
export function liftArrays(body: JsonObject, { numbers, lengths }: Columns<ByteWriter>): [string, Json] {
  let text = ''
  // Empty arrays need a mark only if a lifted one follows them.
  let unmarked = 0

  function lift(array: Json[], kind: number): void {
    for (; unmarked > 0; unmarked--) lengths.count(Kind.empty)
    lengths.count(array.length * KINDS + kind)
    if (kind === Kind.strings) {
      for (const item of array) lengths.count((item as string).length)
      text += array.join('')
      return
    }
    let previous = 0
    for (const item of array as number[]) {
      numbers.gap(previous, item)
      if (kind === Kind.ascending) previous = item
    }
  }

  function visit(value: Json): Json {
    if (typeof value !== 'object' || value === null) return value
    if (Array.isArray(value)) {
      const kind = kindOf(value)
      if (kind === undefined) {
        const items = value.map(visit)
        return items.every((item, at) => item === value[at]) ? value : items
      }
      if (kind === Kind.empty) {
        unmarked++
        return value
      }
      lift(value, kind)
      return []
    }
    let result = value
    for (const key of Object.keys(value)) {
      const own = value[key] as Json
      const member = typeof own === 'object' ? visit(own) : own
      if (member === own) continue
      if (result === value) result = { ...value }
      result[key] = member
    }
    return result
  }

  const rest = visit(body)
  return [text, rest]
}

/** Fills the empty arrays of a parsed body from the columns, in place. */
export function restoreArrays(body: JsonObject, text: string, { numbers, lengths }: Columns<ByteReader>): void {
  const filling = { numbers, lengths, text, textAt: 0 }
  if (lengths.left > 0) fillWithin(body, filling)
  if (filling.textAt !== text.length) throw malformed('has strings that do not add up to their text')
}

interface Filling extends Columns<ByteReader> {
  text: string
  textAt: number
}

/** Says whether the columns have more. */
function fillWithin(value: Json[] | JsonObject, filling: Filling): boolean {
  if (!Array.isArray(value)) {
    for (const key in value) {
      const member = value[key]
      if (typeof member !== 'object' || member === null || !Object.hasOwn(value, key)) continue
      if (!fillWithin(member, filling)) return false
    }
  } else if (value.length === 0) fill(value, filling)
  else for (const item of value) if (typeof item === 'object' && item !== null && !fillWithin(item, filling)) break
  return filling.lengths.left > 0
}

function fill(array: Json[], filling: Filling): void {
  const mark = filling.lengths.count()
  const kind = mark % KINDS
  // A false count ends soon: each item takes a byte of its column.
  const count = (mark - kind) / KINDS
  if (kind === Kind.strings) fillStrings(array, count, filling)
  else fillIntegers(array, count, filling.numbers, kind === Kind.ascending)
}

function fillStrings(array: Json[], count: number, filling: Filling): void {
  while (array.length < count) {
    const start = filling.textAt
    filling.textAt += filling.lengths.count()
    array.push(filling.text.slice(start, filling.textAt))
  }
}

function fillIntegers(array: Json[], count: number, numbers: ByteReader, isAscending: boolean): void {
  for (let previous = 0; array.length < count; ) {
    previous = numbers.after(isAscending ? previous : 0)
    array.push(previous)
  }
}
