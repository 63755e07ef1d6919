import { hasCode, type TurnkeepError } from '../model/errors.ts'
import { reasonOf } from '../model/failures.ts'
import { checkOptionValues, FLAG, FUNCTION, type ProgressOptions } from '../model/options.ts'
import type { SessionInfo, Unreadable } from '../model/types.ts'
import { checkStore, type Store } from '../store/store.ts'
import type { StructureFault } from '../store/upkeep.ts'
import { withoutOlderCopies } from '../vocabularies/older-copies.ts'
import { checkSessions } from './check-sessions.ts'
import { isJudged } from './judge.ts'
import { type Problem, problemOf } from './problems.ts'
import { isDraftId } from './repair/draft-id.ts'

export type { Problem }

export interface VerifyOptions extends ProgressOptions {
  /** Whether dsh loads this store's sessions, so that what its loader refuses is a problem. By default, those that dsh wrote under `jsonl:`. */
  forDsh?: boolean
}

export interface Verification {
  /** How many sessions were checked, and how many events they list. */
  sessions: number
  events: number
  problems: Problem[]
}

function structureProblem({ capabilities }: Store, fault: StructureFault): Problem {
  const { file, recover } = capabilities?.repair ?? {}
  if (fault.session === undefined) return problemOf(file === undefined ? 'manual' : 'file', fault)
  // In a database, writing the session anew mends what is wrong around it. A folder has to be put right by hand.
  return problemOf(file !== undefined || recover ? 'damage' : 'manual', fault)
}

function unreadableProblem(store: Store, { id: session, location, reason }: Unreadable): Problem {
  const place = location === store.location ? '' : ` (${location})`
  return problemOf(store.capabilities?.hasOtherWriters ? 'unreadable' : 'damage', { session, reason: reason + place })
}

async function draftProblems(store: Store, ids: (string | undefined)[]): Promise<Problem[]> {
  const problems: Problem[] = []
  for (const session of new Set(ids)) {
    if (session === undefined || !isDraftId(session) || (await store.owner(session))) continue
    const reason = 'it is the working copy of a repair that did not finish'
    problems.push(problemOf('draft', { session, reason, isHarmless: true }))
  }
  return problems
}

/**
 * Checks every checksum, seq, head and fork reference of a store. Changes nothing, and is safe beside writers. A scope
 * has only its own sessions checked, and not the structure of the store around them.
 */
export async function verify(store: Store, options: VerifyOptions = {}): Promise<Verification> {
  checkStore(store)
  checkOptionValues('verify', options, { forDsh: FLAG, onProgress: FUNCTION })
  const { capabilities: can } = store
  const { forDsh = can?.isReadByDsh, onProgress } = options
  const found: Problem[] = []
  const noteCorrupt = (error: unknown) => {
    if (!hasCode(error, 'CORRUPT')) throw error
    const reason = reasonOf(error as TurnkeepError)
    if (!found.some((known) => known.reason === reason)) found.push(structureProblem(store, { reason }))
    return undefined
  }
  onProgress?.("Checking the store's structure")
  for (const fault of (await can?.check?.().catch(noteCorrupt)) ?? []) found.push(structureProblem(store, fault))
  for (const reason of (forDsh && (await can?.repair?.strayFiles?.())) || [])
    found.push(problemOf('manual', { reason }))
  const { sessions: listed = [], unreadable = [] } = (await store.list().catch(noteCorrupt)) ?? {}
  found.push(...unreadable.map((item) => unreadableProblem(store, item)))
  const sessions = listed.filter(({ header }) => !isDraftId(header.id))
  // dsh is never shown the original of a log that it has upgraded.
  const judged = new Set<SessionInfo>()
  for (const info of withoutOlderCopies(sessions))
    if (await isJudged(store, info.header, options.forDsh)) judged.add(info)
  const problems = [
    ...found.filter(({ session }) => !isDraftId(session)),
    ...(await checkSessions(store, sessions, judged, onProgress)),
    ...(await draftProblems(store, [...listed.map(({ header }) => header.id), ...found.map(({ session }) => session)])),
  ]
  const events = sessions.reduce((sum, info) => sum + (info.damage && !info.damage.seq ? 0 : info.eventCount), 0)
  return { sessions: sessions.length + unreadable.length, events, problems }
}
