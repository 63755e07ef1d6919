import type { SessionEvent, SessionHeader, SessionInfo } from '../../model/types.ts'
import type { ForkPlan, ReadTypes } from '../vocabulary.ts'
import { closersFor, eventOf, SEED_END_TYPE } from './closers.ts'
import { admit } from './format.ts'
import { isInstructionRole } from './history/history.ts'
import { LogState, STATE_TYPES } from './log-state.ts'
import { messageIn, roleOf } from './message-of.ts'
import { TITLE_TYPE, titleDraft } from './summary.ts'

/** dsh adds a prompt to its queue with this event, and takes it out again. */
export const QUEUE_TYPE = 'agent/inbox/spliced'

/** The fork is ready to resume, here or in dsh: a turn that is still open or suspended is closed as interrupted. */
export async function planFork(parent: SessionInfo, read: ReadTypes, turn?: number): Promise<ForkPlan | undefined> {
  const { header, eventCount, damage } = parent
  admit(header)
  if (turn === 0) return planBeforeTurns(parent, read)
  const state = new LogState(header.version)
  const { turns } = state
  const isInWantedTurn = () => turns.inTurn && turns.turn === turn
  for await (const page of read(STATE_TYPES)) {
    for (const event of page) {
      if (event.type === 'turn/start' && isInWantedTurn()) return planAt(event.seq, header, state)
      state.apply(event)
      // dsh queues the next prompt before that turn starts, so nothing after this end belongs to the fork.
      if (event.type === 'turn/end' && turns.turn === turn) return planAt(event.seq + 1, header, state)
    }
  }
  // In a damaged log, the end of the turn may lie beyond the damage.
  return turn === undefined || (isInWantedTurn() && !damage) ? planAt(eventCount, header, state) : undefined
}

/** Keeps what was set up before the first prompt was queued or sent, such as a system message. */
async function planBeforeTurns({ header, eventCount }: SessionInfo, read: ReadTypes): Promise<ForkPlan> {
  const state = new LogState(header.version)
  for await (const page of read([...STATE_TYPES, QUEUE_TYPE])) {
    for (const event of page) {
      const message = messageIn(event)
      const isSetUp = message ? isInstructionRole(roleOf(event.type, message)) : event.type === TITLE_TYPE
      if (!isSetUp) return planAt(event.seq, header, state)
      state.apply(event)
    }
  }
  return planAt(eventCount, header, state)
}

function planAt(at: number, { version, agentPreset, delegationDepth }: SessionHeader, state: LogState): ForkPlan {
  return {
    at,
    fields: {
      ...(version === 0 ? { seedLength: at } : { isSeeded: true }),
      ...(delegationDepth !== undefined && { delegationDepth: 0 }),
      agentPreset,
    },
    title: state.title,
    firstEvents(title, time): SessionEvent[] {
      // The boundary comes first, since from format 2 its seq is the number of inherited events.
      const boundary = eventOf({ type: SEED_END_TYPE, data: version === 0 ? {} : { inherited: true } }, at, time)
      const events = [boundary, ...closersFor(state.turns, state.shape, at + 1, time)]
      return [...events, eventOf(titleDraft(title), at + events.length, time)]
    },
  }
}

/** Formats after 0 mark what is inherited with an event, which a branch cannot be given. */
export function branchFields({ version, seedLength }: SessionHeader, inherited: number): Partial<SessionHeader> {
  return version === 0 && inherited > Number(seedLength ?? 0) ? { seedLength: inherited } : {}
}
