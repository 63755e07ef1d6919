import type { SessionEvent } from '../../model/types.ts'
import type { Stretch } from './runs.ts'

/** Picks stretches, which are in order, out of a log's events as they go by. Pure. */
export class Selector {
  readonly #stretches: readonly Stretch[]
  #index = 0
  #position = 0

  constructor(stretches: readonly Stretch[]) {
    this.#stretches = stretches
  }

  get isDone(): boolean {
    return this.#index === this.#stretches.length
  }

  pick(events: readonly SessionEvent[]): SessionEvent[] {
    const start = this.#position
    this.#position += events.length
    const parts: SessionEvent[][] = []
    for (let next = this.#stretches[this.#index]; next && next.position < this.#position; ) {
      const end = next.position + next.count
      parts.push(events.slice(Math.max(0, next.position - start), end - start))
      if (end > this.#position) break
      next = this.#stretches[++this.#index]
    }
    return parts.length === 1 ? (parts[0] as SessionEvent[]) : parts.flat()
  }
}
