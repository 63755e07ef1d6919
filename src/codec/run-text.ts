// A run's part of the section `text` is the JSON array `[joined, body]`, with references as a third item.
import { parseJson } from '../model/parse-json.ts'
import type { Json } from '../model/types.ts'
import { MAX_MEMBER_SIZE } from './template.ts'

/** The body of the last run of deltas, and how the JSON of a run with that body ends. */
let last: { body: Json; ending: string } | undefined

/**
 * Parses the text of a run of several events. A stream that was stored in many appends has the same body in each, so
 * those runs share one object, which nobody may change.
 */
export function parseStreamedRun(json: string): ReturnType<typeof JSON.parse> {
  if (last && json.startsWith('["') && json.endsWith(last.ending)) {
    const joined = json.slice(1, -last.ending.length)
    try {
      return [JSON.parse(joined), last.body]
    } catch {
      // The ending was not all of the body.
    }
  }
  const fields = parseJson(json)
  const ending = `,${JSON.stringify(fields[1])}]`
  if (ending.length <= 8 * MAX_MEMBER_SIZE) last = { body: fields[1], ending }
  return fields
}
