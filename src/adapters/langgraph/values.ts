import { LRUCache } from 'lru-cache'
import { corrupt } from '../../model/failures.ts'
import type { Json, SessionEvent } from '../../model/types.ts'
import type { Store } from '../../store/store.ts'
import { type Container, LEAF_TYPES, type Leaf, type Member } from './events.ts'
import { LeafNode } from './leaf-node.ts'

/** Events that lie closer together than this are fetched in one read. */
const NEAR = 512
/** So many values at one level are mostly the messages of a list. */
const MANY = 64
/** With what a writer knows of it. */
const BYTES_PER_NODE = 256
const BYTES_PER_PART = 64
const BYTES_PER_RESOLVED_MEMBER = 8
const MOST_RESOLVED_MEMBERS = 500_000

export type Node = LeafNode | Container

/** The values of one thread that this process has read or written. */
export class Values {
  /** In the order in which they came. */
  readonly nodes = new Map<number, Node>()
  readonly #id: string
  /** The containers of which every part is in memory. */
  readonly #whole = new Set<number>()
  /** It has no `max`, since the cache would take room for that many entries at once, in every thread. */
  readonly #members = new LRUCache<number, Member[]>({
    maxSize: MOST_RESOLVED_MEMBERS,
    sizeCalculation: ({ length }) => Math.min(length + 1, MOST_RESOLVED_MEMBERS),
  })
  #nodeBytes = 0

  constructor(id: string) {
    this.#id = id
  }

  /** Roughly how many bytes they take. */
  get weight(): number {
    return this.#nodeBytes + this.#members.calculatedSize * BYTES_PER_RESOLVED_MEMBER
  }

  add({ type, seq, data }: SessionEvent): void {
    if (this.nodes.has(seq) || !(type === 'container' || LEAF_TYPES.includes(type))) return
    const node = type === 'container' ? (data as Container) : new LeafNode(data as Leaf)
    this.nodes.set(seq, node)
    this.#nodeBytes += BYTES_PER_NODE + ('parts' in node ? node.parts.length * BYTES_PER_PART : node.weight)
  }

  /** Reads whatever these values are made of and is not in memory, one level of the tree at a time. */
  async load(store: Store, values: readonly Member[]): Promise<void> {
    const seen = new Set<number>()
    for (let level = values; level.length > 0; ) {
      const seqs: number[] = []
      for (const { seq } of level) if (seq !== undefined && !this.#whole.has(seq) && !seen.has(seq)) seqs.push(seq)
      await this.#fetch(
        store,
        seqs.filter((seq) => !this.nodes.has(seq)),
      )
      const containers = [...new Set(seqs.filter((seq) => 'parts' in this.node(seq)))]
      for (const seq of containers) await this.#fetchBases(store, seq)
      for (const seq of containers) seen.add(seq)
      level = containers.flatMap((seq) => this.membersOf(seq))
    }
    for (const seq of seen) this.#whole.add(seq)
  }

  node(seq: number): Node {
    const node = this.nodes.get(seq)
    if (!node) throw corrupt(this.#id, 'its store', { seq, reason: 'a checkpoint refers to a value that is not there' })
    return node
  }

  /** A loaded container's members, with its changes applied to its base. */
  membersOf(seq: number): Member[] {
    const chain: Container[] = []
    let members: Member[] | undefined
    for (let next: number | undefined = seq; next !== undefined && !members; ) {
      members = this.#members.get(next)
      const container = this.node(next) as Container
      if (!members) chain.push(container)
      // A base is always older, so a log that another program has changed cannot make this loop.
      next = container.base !== undefined && container.base < next ? container.base : undefined
    }
    if (members && chain.length === 0) return members
    let result = [...(members ?? [])]
    for (const { parts } of chain.reverse()) result = applied(parts, result)
    this.#members.set(seq, result)
    return result
  }

  /** A loaded value as JSON text. A signed block that a redaction has taken out is null. */
  textOf({ json = null, seq }: Member): string {
    if (seq === undefined) return JSON.stringify(json)
    const node = this.node(seq)
    if ('text' in node) return node.text
    const texts = this.membersOf(seq).map(
      (member) => (node.isObject ? `${JSON.stringify(member.key)}:` : '') + this.textOf(member),
    )
    return node.isObject ? `{${texts.join()}}` : `[${texts.join()}]`
  }

  /** The members of a loaded value, if it is a list that is stored member by member. */
  membersOfList({ seq }: Member): Member[] | undefined {
    const node = seq === undefined ? undefined : this.node(seq)
    return seq === undefined || !node || 'text' in node || node.isObject ? undefined : this.membersOf(seq)
  }

  /** A loaded value as new objects. */
  jsonOf(member: Member): Json {
    const node = member.seq === undefined ? undefined : this.node(member.seq)
    return node && 'text' in node ? node.copy() : JSON.parse(this.textOf(member))
  }

  /** Among a long list's messages lie all its earlier states, so those are read only where something is missing. */
  async #fetch(store: Store, seqs: number[]): Promise<void> {
    if (seqs.length > MANY) await this.#fetchOfTypes(store, seqs, ['message'])
    const missing = seqs.filter((seq) => !this.nodes.has(seq))
    await this.#fetchOfTypes(store, missing, [...LEAF_TYPES, 'container'])
  }

  async #fetchOfTypes(store: Store, seqs: number[], types: string[]): Promise<void> {
    const wanted = new Set(seqs)
    const ranges: { from: number; to: number }[] = []
    for (const seq of Float64Array.from(wanted).sort()) {
      const last = ranges.at(-1)
      if (last && seq < last.to + NEAR) last.to = seq + 1
      else ranges.push({ from: seq, to: seq + 1 })
    }
    for (const range of ranges) {
      for await (const page of store.pages(this.#id, { ...range, types })) {
        for (const event of page) if (event.type === 'container' || wanted.has(event.seq)) this.add(event)
      }
    }
  }

  async #fetchBases(store: Store, seq: number): Promise<void> {
    let { base, origin } = this.node(seq) as Container
    for (let to = seq; base !== undefined && base < to && !this.#members.has(to); ) {
      if (!this.nodes.has(base)) {
        for await (const page of store.pages(this.#id, { from: origin, to: base + 1, types: ['container'] })) {
          for (const event of page) this.add(event)
        }
      }
      to = base
      base = (this.node(base) as Container).base
    }
  }
}

/** It may change `base`. A change that only adds at the end, as most do, then costs only what it adds. */
function applied(parts: Container['parts'], base: Member[]): Member[] {
  if (!parts.some((part) => 'to' in part)) return [...parts] as Member[]
  const [first, ...others] = parts
  const onlyAdds = first && 'to' in first && first.from === 0 && others.every((part) => !('to' in part))
  if (!onlyAdds) return parts.flatMap((part) => ('to' in part ? base.slice(part.from, part.to) : part))
  base.length = Math.min(base.length, first.to)
  for (const member of others) base.push(member as Member)
  return base
}
