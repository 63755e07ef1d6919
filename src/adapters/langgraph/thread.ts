import type { SessionEvent, SessionInfo } from '../../model/types.ts'
import { isCount } from '../../model/validate.ts'
import type { Store } from '../../store/store.ts'
import { fieldsOf } from '../../transcript/stored-values.ts'
import { langGraphVocabulary } from '../../vocabularies/langgraph/index.ts'
import { digestOf, markOf } from '../shared/progress.ts'
import type { Follower } from '../shared/remembered-log.ts'
import { promptTitle } from '../shared/title.ts'
import { Draft } from './draft.ts'
import { type CheckpointData, INDEX_TYPES, type Latest, type Stored } from './events.ts'
import { Known } from './known.ts'
import { ThreadIndex } from './thread-index.ts'
import { Values } from './values.ts'

const MOST_VALUE_BYTES = 128 * 1024 * 1024

/** As much of one thread as this process has needed. */
export class Thread implements Follower {
  info: SessionInfo | undefined
  values: Values
  index = new ThreadIndex(0)
  readonly #id: string
  #known = new Known()
  /** What the values weighed after their first use, which is about what one checkpoint needs. */
  #firstWeight = 0
  /** The mark of the last event. */
  #lastMark: string | undefined

  constructor(id: string) {
    this.#id = id
    this.values = new Values(id)
  }

  get weight(): number {
    return this.values.weight + this.index.weight
  }

  async catchUp(store: Store, info: SessionInfo): Promise<boolean> {
    const known = this.info
    this.#shed()
    if (known?.revision === info.revision) return true
    if (known && (digestOf(known.header) !== digestOf(info.header) || known.eventCount >= info.eventCount)) return false
    const { from } = fieldsOf(info.summary?.latest)
    if (!known) this.index = new ThreadIndex(isCount(from) && from < info.eventCount ? from : 0)
    let proof = this.#lastMark
    const range = { from: known ? Math.max(0, known.eventCount - 1) : this.index.from, to: info.eventCount }
    // Every commit ends with an event of the index.
    for await (const page of store.pages(this.#id, { ...range, types: INDEX_TYPES })) {
      if (proof !== undefined && (!page[0] || markOf(page[0]) !== proof)) return false
      this.#add(proof === undefined ? page : page.slice(1))
      proof = undefined
    }
    this.info = info
    return proof === undefined
  }

  /** Drops the values once they are many, and mostly those of old checkpoints. Call it before loading any. */
  #shed(): void {
    this.#firstWeight ||= this.values.weight
    if (this.values.weight <= Math.max(MOST_VALUE_BYTES, 2 * this.#firstWeight)) return
    this.values = new Values(this.#id)
    this.#known = new Known()
    this.#firstWeight = 0
  }

  /** Finds a checkpoint with all its writes; without an id, the latest. The main graph's latest needs no more reading. */
  async find(store: Store, ns: string, id: string | undefined): Promise<CheckpointData | undefined> {
    const latest = this.index.checkpoint('')
    if (ns !== '' || !latest || (id ?? latest.id) < latest.id) await this.readWholeIndex(store)
    return this.index.checkpoint(ns, id)
  }

  async readWholeIndex(store: Store): Promise<void> {
    if (this.index.from === 0) return
    const index = new ThreadIndex(0)
    for await (const page of store.pages(this.#id, { to: this.info?.eventCount, types: INDEX_TYPES })) {
      for (const event of page) index.add(event)
    }
    this.index = index
  }

  /**
   * Starts a commit that follows `checkpoint`. It may repeat any part of that state or of the main graph's, as a `Send`
   * and a subgraph's input do. It may also repeat a subgraph's result, or writes that overtook their checkpoint. All
   * those are loaded, along with `others`, so that nothing is stored or shown twice.
   */
  async draft(store: Store, checkpoint: CheckpointData | undefined, others: readonly Stored[] = []): Promise<Draft> {
    const main = checkpoint?.ns === '' ? undefined : this.index.checkpoint('')
    const state = [checkpoint, main].flatMap((each) => each?.channels.map(({ value }) => value) ?? [])
    this.#shed()
    await this.values.load(store, [...state, ...this.index.recentValues(), ...others])
    return new Draft(this.values, this.#known, this.info?.eventCount ?? 0, state)
  }

  /** The summary that goes with a draft, if it changes. */
  summaryWith({ events }: Draft, latest?: Latest) {
    const { summary } = this.info ?? {}
    const title = summary?.title ?? promptTitle(events.flatMap((event) => langGraphVocabulary.itemsOf(event)))
    return latest || title !== summary?.title ? { ...summary, title, ...(latest && { latest }) } : undefined
  }

  stored(draft: Draft, info: SessionInfo): void {
    this.info = info
    this.#add(draft.events)
    for (const [digest, seq] of draft.seqs) this.#known.seqs.set(digest, seq)
  }

  #add(events: readonly SessionEvent[]): void {
    for (const event of events) {
      this.index.add(event)
      this.values.add(event)
    }
    const last = events.at(-1)
    if (last) this.#lastMark = markOf(last)
  }
}
