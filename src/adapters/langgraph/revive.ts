// LangGraph's own serializer revives a message by awaiting each of its fields, twice over, and a graph has its whole
// history revived at every run. Most messages need no more than their class's constructor.
import { isDeepStrictEqual } from 'node:util'
import type { SerializerProtocol } from '@langchain/langgraph-checkpoint'
import { isObject } from '../../model/json.ts'
import type { Json, JsonObject } from '../../model/types.ts'
import type { Member } from './events.ts'
import { deserialize } from './serialized.ts'
import type { Values } from './values.ts'

type MessageClass = new (fields: JsonObject) => unknown

/** The serializer puts one of these keys into anything that is more than plain JSON. */
const MARKS = new Set(['lc', '__lc_escaped__', '__proto__'])

/**
 * By a message's class and the names of its fields. A class is taken only from a message that the serializer has
 * revived, and only if its constructor gave the very same. It is false otherwise.
 */
const classes = new Map<string, MessageClass | false>()
const MOST_CLASSES = 256

/** What LangGraph's own serializer, `serde`, would make of a list with these members, which are loaded. */
export async function reviveList(serde: SerializerProtocol, values: Values, members: readonly Member[]) {
  const list: unknown[] = []
  for (const member of members) {
    const { name, fields } = plainMessage(values.jsonOf(member)) ?? {}
    const shape = fields && `${name}\0${Object.keys(fields).join('\0')}`
    const Class = shape === undefined ? false : classes.get(shape)
    if (fields && Class) {
      list.push(new Class(fields))
      continue
    }
    const revived = await deserialize<object>(serde, { type: 'json', bytes: Buffer.from(values.textOf(member)) })
    if (fields && shape && Class === undefined) {
      if (classes.size >= MOST_CLASSES) classes.clear()
      classes.set(shape, classThatMakes(revived, fields))
    }
    list.push(revived)
  }
  return list
}

/** The class's name and the fields of a LangChain message that holds nothing but plain JSON. */
function plainMessage(json: Json): { name: Json | undefined; fields: JsonObject } | undefined {
  if (!isObject(json) || json.lc !== 1 || json.type !== 'constructor') return undefined
  const { id, kwargs } = json
  const isMessage = Array.isArray(id) && id.length === 3 && id[0] === 'langchain_core' && id[1] === 'messages'
  if (!isMessage || Object.keys(json).length !== 4 || !isObject(kwargs) || hasMark(kwargs)) return undefined
  return { name: id[2], fields: kwargs }
}

function hasMark(json: Json | undefined): boolean {
  if (typeof json !== 'object' || json === null) return false
  if (Array.isArray(json)) return json.some(hasMark)
  for (const key in json) if (MARKS.has(key) || hasMark(json[key])) return true
  return false
}

function classThatMakes(revived: object, fields: JsonObject): MessageClass | false {
  const Class = revived.constructor as MessageClass
  return isDeepStrictEqual(new Class(fields), revived) && Class
}
