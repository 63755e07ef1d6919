// Judges a log as dsh's loader does. The rules of format 0 are those of dsh 0.1.0-rc.8, which the tests compare them
// with. Later formats are held only to the rules that are known to last: no unknown field, and no missing id.
import type { Json, SessionEvent, SessionHeader } from '../../../model/types.ts'
import type { Refusal } from '../../../store/repair.ts'
import { fieldsOf } from '../../../transcript/stored-values.ts'
import type { Loader, Mender } from '../../vocabulary.ts'
import { MESSAGE_TYPES } from '../message-of.ts'
import { bookkeepingFault, isTurnNumber } from './bookkeeping.ts'
import { CallIds } from './call-ids.ts'
import { fieldFault, typeFault } from './envelope.ts'
import type { EventFault } from './fault.ts'
import { judgeHeader } from './header.ts'
import { idFault, messageFault } from './messages.ts'
import { SurfaceRules } from './surface-rules.ts'

type EventRule = (event: SessionEvent) => EventFault | undefined

/** Of each sort, mendable or not. A log can have a different fault in every event. */
const MOST_REFUSALS = 10
const BLANK_CALL = 'a tool call has no id'

class LogMender implements Mender {
  readonly #calls: CallIds
  readonly #surface: SurfaceRules
  readonly #rules: EventRule[]
  readonly #refusals: Refusal[]
  #openTurn: { seq: number; turn: Json | undefined } | undefined

  constructor({ id, version }: SessionHeader, before?: LogMender) {
    this.#calls = new CallIds(before ? before.#calls : undefined)
    this.#surface = new SurfaceRules(id, before ? before.#surface : undefined)
    this.#refusals = before ? [...before.#refusals] : []
    this.#openTurn = before ? before.#openTurn : undefined
    this.#rules =
      version === 0
        ? [fieldFault, typeFault, bookkeepingFault, messageFault, (event) => this.#surface.faultOf(event)]
        : [fieldFault, (event) => (MESSAGE_TYPES.includes(event.type) ? idFault(event) : undefined)]
  }

  mend(given: SessionEvent): SessionEvent {
    const { type, seq } = given
    let event = this.#calls.take(given, this.#surface.replaced(given)?.callId)
    // dsh looks at a call's id only in its result.
    if (event !== given && type === 'tool/result') this.#note({ seq, reason: BLANK_CALL, isMendable: true })
    for (const rule of this.#rules) {
      for (let fault = rule(event); fault; fault = rule(event)) {
        this.#note({ seq, reason: fault.reason, isMendable: fault.mended !== undefined })
        if (!fault.mended) break
        event = fault.mended
      }
    }
    this.#surface.take(event)
    if (type === 'turn/start') this.#openTurn = { seq, turn: fieldsOf(event.data).turn }
    if (type === 'turn/end') this.#openTurn = undefined
    return event
  }

  /** dsh closes an open turn as it loads, and then refuses closers that break its own rules. */
  refusals(): Refusal[] {
    if (!this.#openTurn || this.#openTurn.turn === null) return this.#refusals
    const { seq, turn } = this.#openTurn
    if (this.#calls.awaitsMendedCall) this.#note({ seq, reason: BLANK_CALL, isMendable: true })
    if (!isTurnNumber(turn)) this.#note({ seq, reason: 'its open turn has no number from 1', isMendable: false })
    return this.#refusals
  }

  copyFor(fork: SessionHeader): Mender {
    return new LogMender(fork, this)
  }

  #note(refusal: Refusal): void {
    const alike = this.#refusals.filter(({ isMendable }) => isMendable === refusal.isMendable)
    if (alike.length < MOST_REFUSALS && !alike.some(({ reason }) => reason === refusal.reason)) {
      this.#refusals.push(refusal)
    }
  }
}

export const dshLoader: Loader = {
  // dsh requires this field in a log's header. A program's own session lacks it.
  wrote: (header) => header.delegationDepth !== undefined,
  judgeHeader,
  mender: (header) => new LogMender(header),
}
