import { isUtf8 } from 'node:buffer'
import { isObject } from '../../model/json.ts'
import { tryParseJson } from '../../model/parse-json.ts'
import type { Json, SessionEvent } from '../../model/types.ts'
import { fieldsOf } from '../../transcript/stored-values.ts'
import { type GraphMessage, messageIn } from '../../vocabularies/langgraph/messages.ts'
import type { Container, Leaf, Member, Stored } from './events.ts'
import { digestOf, type Known, sayingOf } from './known.ts'
import { partsAfter } from './parts.ts'
import type { Serialized } from './serialized.ts'
import type { Values } from './values.ts'

/** A value with less JSON than this is written in place. */
const SMALL = 256
/** Deeper levels of a value are not shared part by part. */
const MOST_LEVELS = 12
/** A chain of changes starts anew once it is this long, and a sixteenth as long as its list. That bounds a read. */
const LEAST_CHAIN = 64

/** Where a value stands. */
interface Place {
  /** What stood there before. */
  base?: Member
  level: number
  /** Set in a list of the main graph's state, where a message without an id is new unless the list had it. */
  namelessBefore?: () => string[]
}

/** Bytes inside another value, which JSON has as a list of numbers. They are not worth sharing one by one. */
function isBinary(json: Json): boolean {
  const { lc, id, type, data } = fieldsOf(json)
  return (lc === 2 && Array.isArray(id) && id[0] === 'Uint8Array') || (type === 'Buffer' && Array.isArray(data))
}

/** The events of one commit. Nothing is remembered of them until they are stored. */
export class Draft {
  readonly events: SessionEvent[] = []
  /** The seqs of the leaves and containers among `events`, by digest. */
  readonly seqs = new Map<string, number>()
  readonly #shownIds = new Set<string>()
  readonly #values: Values
  readonly #known: Known
  readonly #firstSeq: number
  readonly #state: readonly Member[]

  /** `state` holds the loaded values of the channels before this commit. */
  constructor(values: Values, known: Known, firstSeq: number, state: readonly Member[]) {
    this.#state = state
    this.#values = values
    this.#known = known
    this.#firstSeq = firstSeq
    known.catchUp(values)
  }

  add(type: string, data: Json): number {
    const seq = this.#firstSeq + this.events.length
    this.events.push({ type, seq, time: Date.now(), data })
    return seq
  }

  /** Stores what is new in a value. `base` is what it replaces, and is loaded. */
  value({ type, bytes }: Serialized, base?: Stored, isMainState = false): Stored {
    const member = isUtf8(bytes) ? this.#jsonText(bytes.toString(), base, isMainState) : undefined
    return { ...(member ?? this.#leaf(bytes.toString('base64'), true)), ...(type !== 'json' && { type }) }
  }

  /** Undefined for text that would not come back the same from its parsed value. */
  #jsonText(text: string, base: Member | undefined, isMainState: boolean): Member | undefined {
    const before = this.#membersOf(base, false)
    // Most lists only grow, and the members that are the same need not be parsed.
    let [kept, at] = [0, 1]
    for (; text[0] === '[' && kept < before.length; kept++) {
      const own = this.#values.textOf(before[kept] as Member)
      if (text[at + own.length] !== ',' || text.slice(at, at + own.length) !== own) break
      at += own.length + 1
    }
    const rest = kept > 0 ? `[${text.slice(at)}` : text
    const json = tryParseJson(rest, Infinity) as Json | undefined
    if (json === undefined || JSON.stringify(json) !== rest || (kept > 0 && rest === '[]')) return undefined
    if (!Array.isArray(json) || !(kept > 0 || (isMainState && json.some(messageIn)))) {
      return this.#member(json, rest, { base, level: 0 })
    }
    let sayings: string[] | undefined
    const namelessBefore = isMainState ? () => (sayings ??= this.#sayingsOf(before.slice(kept))) : undefined
    const added = json.map((item, index) =>
      this.#member(item, JSON.stringify(item), { base: before[kept + index], level: 1, namelessBefore }),
    )
    return this.#container(before.slice(0, kept).concat(added), false, base)
  }

  #member(json: Json, text: string, { base, level, namelessBefore }: Place): Member {
    const message = messageIn(json)
    if (message) return this.#message(json, text, message, namelessBefore)
    if (text.length < SMALL && !text.includes('"content":')) return { json }
    const isList = Array.isArray(json)
    if (!(isList || isObject(json)) || level >= MOST_LEVELS || isBinary(json)) return this.#leaf(text, false, json)
    const before = this.#membersOf(base, !isList)
    const byKey = new Map(isList ? [] : before.map((member) => [member.key, member]))
    const members = Object.entries(json).map(([key, part], index) => ({
      ...(!isList && { key }),
      ...this.#member(part as Json, JSON.stringify(part), {
        base: isList ? before[index] : byKey.get(key),
        level: level + 1,
      }),
    }))
    return this.#container(members, !isList, base)
  }

  /** A message is shown the first time that it is stored with an id, and again only if it then says something else. */
  #message(json: Json, text: string, message: GraphMessage, namelessBefore: Place['namelessBefore']): Member {
    const { id } = message
    if (id === undefined) {
      const before = namelessBefore?.()
      const place = before?.indexOf(sayingOf(message))
      if (place === -1) return { seq: this.add('message', { json }) }
      if (place !== undefined) before?.splice(place, 1)
      return this.#leaf(text, false, json)
    }
    const digest = digestOf(text)
    const sayings = this.#known.sayings.get(id)
    if (this.#seqOf(digest) !== undefined || this.#shownIds.has(id) || sayings?.includes(sayingOf(message))) {
      return this.#leaf(text, false, json)
    }
    this.#shownIds.add(id)
    return this.#new(digest, 'message', { json, ...(sayings && { isEdit: true }) })
  }

  #leaf(text: string, isBase64: boolean, json?: Json): Member {
    const digest = digestOf(text)
    const seq = this.#seqOf(digest)
    // No JSON that is large enough to be a leaf is also base64, so the two cannot be taken for each other.
    return seq === undefined ? this.#new(digest, 'value', isBase64 ? { base64: text } : { json }) : { seq }
  }

  #container(members: Member[], isObject: boolean, replaced: Member | undefined): Member {
    const digest = digestOf(JSON.stringify([isObject, members]))
    const seq = this.#seqOf(digest)
    if (seq !== undefined) return { seq }
    const base = isObject || this.#membersOf(replaced, false).length > 0 ? replaced : this.#listLike(members)
    const before = this.#membersOf(base, isObject)
    const { origin = base?.seq, depth = 0 } =
      before.length > 0 ? (this.#values.node(base?.seq as number) as Container) : {}
    const parts = depth < Math.max(LEAST_CHAIN, members.length / 16) ? partsAfter(before, members) : members
    const chain = parts.some((part) => 'to' in part) && { base: base?.seq, origin, depth: depth + 1 }
    return this.#new(digest, 'container', { ...(isObject && { isObject }), ...chain, parts })
  }

  /** The list of the state that a new one was probably made from. Either end may have been added to or trimmed. */
  #listLike(members: readonly Member[]): Member | undefined {
    const sample = members[(members.length - 1) >> 1]?.seq
    if (sample === undefined || sample >= this.#firstSeq) return undefined
    return this.#state.find((value) => this.#membersOf(value, false).some(({ seq }) => seq === sample))
  }

  #new(digest: string, type: string, data: Leaf | Container): Member {
    const seq = this.add(type, data)
    this.seqs.set(digest, seq)
    return { seq }
  }

  #seqOf(digest: string): number | undefined {
    return this.seqs.get(digest) ?? this.#known.seqs.get(digest)
  }

  /** None, unless the value is a stored container of that kind. */
  #membersOf(value: Member | undefined, isObject: boolean): Member[] {
    const node = value?.seq === undefined ? undefined : this.#values.node(value.seq)
    return node && 'parts' in node && Boolean(node.isObject) === isObject
      ? this.#values.membersOf(value?.seq as number)
      : []
  }

  #sayingsOf(members: readonly Member[]): string[] {
    const messages = members.flatMap((member) => messageIn(JSON.parse(this.#values.textOf(member))) ?? [])
    return messages.map(sayingOf)
  }
}
