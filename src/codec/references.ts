// Sealing takes long strings out of their events, and leaves references to them. Reading puts them back.
import { TurnkeepError } from '../model/errors.ts'
import { MAX_EVENT_BYTES } from '../model/limits.ts'
import type { Json, JsonObject } from '../model/types.ts'
import { malformed } from './bytes.ts'
import type { Reference, Run } from './run.ts'
import { KEY_PATTERN } from './shared-string.ts'

/**
 * A shorter string compresses better among its neighbours than it gains from being shared. This is above the largest
 * member of a run, so only lone events have references.
 */
export const SHORTEST_SHARED = 8192

/** Gives each string value and its number to `change`, in the order of the JSON text. Copies only what changes. */
function mapStrings(body: JsonObject, change: (text: string, slot: number) => string, lastSlot = Infinity): JsonObject {
  let strings = 0
  function visit(value: Json): Json {
    if (typeof value === 'string') return change(value, ++strings)
    if (typeof value !== 'object' || value === null || strings >= lastSlot) return value
    if (Array.isArray(value)) {
      let items = value
      for (let at = 0; at < value.length; at++) {
        const item = visit(value[at] as Json)
        if (item === value[at]) continue
        if (items === value) items = value.slice()
        items[at] = item
      }
      return items
    }
    let result = value
    for (const key of Object.keys(value)) {
      const member = visit(value[key] as Json)
      if (member === value[key]) continue
      if (result === value) result = { ...value }
      result[key] = member
    }
    return result
  }
  return visit(body) as JsonObject
}

/** The run with a reference in place of each long string for which `keyOf` gives a key. */
export function withReferences(run: Run, keyOf: (text: string) => string | undefined): Run {
  if (run.times.length > 1 || run.slot > 0 || run.references) return run
  const references: Reference[] = []
  const body = mapStrings(run.body, (text, slot) => {
    const key = text.length < SHORTEST_SHARED ? undefined : keyOf(text)
    if (key === undefined) return text
    references.push({ slot, key, length: text.length })
    return ''
  })
  return references.length > 0 ? { ...run, body, references } : run
}

/** The run with its shared strings in place. Throws `CORRUPT` if `textOf` lacks one. */
export function withStrings(run: Run, textOf: (key: string) => string | undefined): Run {
  if (!run.references) return run
  const { references, ...rest } = run
  let next = 0
  const body = mapStrings(
    run.body,
    (own, slot) => {
      const reference = references[next]
      if (reference?.slot !== slot) return own
      next++
      const text = textOf(reference.key)
      if (text === undefined) throw new TurnkeepError('CORRUPT', 'a shared string is missing')
      if (text.length !== reference.length) throw malformed('refers to a string of another length')
      return text
    },
    references.at(-1)?.slot,
  )
  if (next < references.length) throw malformed('refers to a string that its event lacks')
  return { ...rest, body }
}

/** How many UTF-16 units the run's shared strings have together. */
export function sharedLength({ references = [] }: Run): number {
  return references.reduce((sum, { length }) => sum + length, 0)
}

export function storedReferences(references: readonly Reference[]): Json {
  return references.map(({ slot, key, length }) => [slot, key, length])
}

export function parseReferences(stored: unknown): Reference[] {
  let total = 0
  return (stored as [number, string, number][]).map(([slot, key, length]) => {
    total += length
    const isSound = Number.isInteger(slot) && Number.isInteger(length) && length > 0 && total <= MAX_EVENT_BYTES
    if (!isSound || typeof key !== 'string' || !KEY_PATTERN.test(key)) throw malformed('has a false reference')
    return { slot, key, length }
  })
}
