import { hash } from 'node:crypto'
import type { SessionEvent, SessionInfo, Summary } from '../../model/types.ts'
import type { Store } from '../../store/store.ts'
import type { Follower } from './remembered-log.ts'

/** What an adapter needs to know of a session, built up event by event. */
export interface Fold {
  /** Roughly how many bytes it holds. */
  readonly weight: number
  add(event: SessionEvent): void
  /** The fields that it would set in the session's summary once these events were added. It stays as it is. */
  summaryAfter(events: readonly SessionEvent[]): Summary
}

export function digestOf(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 32)
}

/** Tells a log that has grown from one that was put back and has grown again. */
export const markOf = ({ type, seq, time, data }: SessionEvent) => digestOf([type, seq, time, data])

/** A fold, and how far into which log it has got. */
export class Progress<State extends Fold> implements Follower {
  readonly state: State
  info: SessionInfo | undefined
  #nextSeq = 0
  #lastMark: string | undefined

  constructor(state: State) {
    this.state = state
  }

  get weight(): number {
    return this.state.weight
  }

  get nextSeq(): number {
    return this.#nextSeq
  }

  add(events: readonly SessionEvent[]): void {
    for (const event of events) this.state.add(event)
    const last = events.at(-1)
    if (!last) return
    this.#nextSeq = last.seq + 1
    this.#lastMark = markOf(last)
  }

  async catchUp(store: Store, info: SessionInfo): Promise<boolean> {
    if (this.info && digestOf(this.info.header) !== digestOf(info.header)) return false
    if (this.info?.revision === info.revision) return true
    // The last known event is read once more, as proof.
    let proof = this.#lastMark
    for await (const page of store.pages(info.header.id, { from: Math.max(0, this.#nextSeq - 1) })) {
      if (proof !== undefined && page[0] && markOf(page[0]) !== proof) return false
      this.add(proof === undefined ? page : page.slice(1))
      proof = undefined
    }
    this.info = info
    return proof === undefined
  }
}
