// Splits a log's events, in stored order, into runs of consecutive seqs. Pure.
import type { SessionEvent } from '../../model/types.ts'
import { eventDigest } from '../events.ts'
import { Work } from './work.ts'

/** Events by their place in the log: `position` counts the readable events before the first. */
export interface Stretch {
  position: number
  count: number
}

export interface Run extends Stretch {
  from: number
  /** One for each event, if the log has a seq twice. */
  digests: number[]
  /** One past the seq of its last real event; 0 if it has none. */
  workEnd: number
  lastTime: number
  /** Unreadable bytes come just before it, and may have held its beginning. */
  followsDamage: boolean
  /** Whether a turn is open before and after it, where its events show that. */
  startsInTurn?: boolean
  endsInTurn?: boolean
}

/** Whether an event of this type needs an open turn, or needs none to be open. Undefined if either will do. */
function needsTurn(type: string): boolean | undefined {
  // A resume closes the turn before it leaves its mark.
  if (type === 'turn/start' || type === 'session/end-seed') return false
  return /^(?:turn\/end$|step\/|assistant\/|tool\/)/.test(type) || undefined
}

export class RunFinder {
  readonly runs: Run[] = []
  /** The seq of the first event that steps back, as a second writer's does. */
  stepBack: number | undefined
  position = 0
  readonly #isThorough: boolean
  #open: Run | undefined
  #work = new Work()
  #highest = 0
  #followsDamage = false

  /** Only a log that steps back needs the thorough, slower look at each event. */
  constructor(isThorough: boolean) {
    this.#isThorough = isThorough
  }

  take(event: SessionEvent): void {
    const { seq, type, time } = event
    if (seq < this.#highest) this.stepBack ??= seq
    else this.#highest = seq + 1
    const inTurn = this.#isThorough ? needsTurn(type) : undefined
    let run = this.#open
    // Two writers can reach the same seq. Where the turns then do not fit, the other writer has taken over.
    if (!run || run.from + run.count !== seq || (inTurn !== undefined && run.endsInTurn === !inTurn)) {
      const followsDamage = this.#followsDamage
      run = { position: this.position, count: 0, from: seq, digests: [], workEnd: 0, lastTime: time, followsDamage }
      this.runs.push(run)
      this.#open = run
      this.#work = new Work()
      this.#followsDamage = false
    }
    this.position++
    run.count++
    run.lastTime = time
    if (!this.#isThorough) return
    run.digests.push(Number.parseInt(eventDigest(event).slice(0, 13), 16))
    this.#work.take(event)
    run.workEnd = this.#work.end
    if (inTurn === undefined) return
    run.startsInTurn ??= inTurn
    run.endsInTurn = type !== 'turn/end' && type !== 'session/end-seed'
  }

  /** Notes bytes that do not read. */
  skip(): void {
    this.#open = undefined
    this.#followsDamage = true
  }
}
