import { createHash } from 'node:crypto'
import type { SessionEvent, SessionInfo, Summary } from '../../model/types.ts'
import type { Store } from '../../store/store.ts'

/** What an adapter needs to know of a session, built up event by event. */
export interface Fold {
  /** Roughly how many bytes it holds. */
  readonly weight: number
  add(event: SessionEvent): void
  /** The fields that it sets in the session's summary. */
  summary(): Summary
}

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32)
}

const markOf = ({ type, time, data }: SessionEvent) => digestOf([type, time, data])

/** A fold, and how far into which log it has got. */
export class Progress<State extends Fold> {
  readonly state: State
  #nextSeq = 0
  #lastMark: string | undefined
  #log: { header: string; revision: string } | undefined

  constructor(state: State) {
    this.state = state
  }

  add(events: readonly SessionEvent[]): void {
    for (const event of events) this.state.add(event)
    const last = events.at(-1)
    if (!last) return
    this.#nextSeq = last.seq + 1
    this.#lastMark = markOf(last)
  }

  /** Notes that every event of this revision was added. */
  reached({ header, revision }: SessionInfo): void {
    this.#log = { header: digestOf(header), revision }
  }

  /** Reads what is new. False if the log is not the one read so far: it was re-created, restored or repaired. */
  async catchUp(store: Store, info: SessionInfo): Promise<boolean> {
    if (this.#log && this.#log.header !== digestOf(info.header)) return false
    if (this.#log?.revision === info.revision) return true
    // The last known event is read once more, as proof.
    let proof = this.#lastMark
    for await (const page of store.pages(info.header.id, { from: Math.max(0, this.#nextSeq - 1) })) {
      if (proof !== undefined && page[0] && markOf(page[0]) !== proof) return false
      this.add(proof === undefined ? page : page.slice(1))
      proof = undefined
    }
    this.reached(info)
    return proof === undefined
  }
}
