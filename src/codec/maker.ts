import type { Json, JsonObject } from '../model/types.ts'
import { malformed } from './bytes.ts'
import { MAX_MEMBER_SIZE } from './template.ts'

type Maker = (text: string) => Json

/** A function that makes a fresh copy of `body`, with its argument in the slot. Copies share no object. */
export function makerOf(body: Json, slot: number): Maker {
  let strings = 0
  let room = MAX_MEMBER_SIZE

  function plan(value: Json | undefined): Maker | undefined {
    room -= 8
    if (room < 0) throw malformed('repeats an event that is too large')
    if (typeof value === 'string') return ++strings === slot ? asIs : undefined
    if (typeof value !== 'object' || value === null) return undefined
    if (Array.isArray(value)) {
      const makers = value.map(plan)
      return (text) => value.map((item, at) => makers[at]?.(text) ?? item)
    }
    const fills: [string, Maker][] = []
    for (const key of Object.keys(value)) {
      const maker = plan(value[key])
      if (maker) fills.push([key, maker])
    }
    return objectMaker(value, fills)
  }

  const maker = plan(body) ?? (() => body)
  if (slot > strings) throw malformed('varies a string that its event lacks')
  return maker
}

const asIs: Maker = (text) => text

/** The two usual cases have code of their own, where the engine sees few shapes. That halves the time of a read. */
function objectMaker(object: JsonObject, fills: [string, Maker][]): Maker {
  const [key, maker] = fills[0] ?? []
  if (key === undefined || !maker || fills.length > 1) {
    return (text) => {
      const copy = { ...object }
      for (const [name, fill] of fills) copy[name] = fill(text)
      return copy
    }
  }
  if (maker === asIs) {
    return (text) => {
      const copy = { ...object }
      copy[key] = text
      return copy
    }
  }
  return (text) => {
    const copy = { ...object }
    copy[key] = maker(text)
    return copy
  }
}
