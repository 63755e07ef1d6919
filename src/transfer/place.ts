// The rerun rules: where a session goes, given what is stored already. Nothing is ever overwritten.
import type { SessionEvent, Summary } from '../model/types.ts'
import { branchHeader, branchSummary, olderFormatId } from './branch.ts'
import { type Comparison, compare } from './compare.ts'
import type { Destination } from './destination.ts'
import type { PlacedSession } from './results.ts'
import type { Candidate } from './salvage/survey.ts'

interface Placement {
  session: PlacedSession
  outcome: 'imported' | 'extended' | 'present'
  superseded?: string
}

async function compareWith(stored: Candidate, session: Candidate): Promise<Comparison> {
  const [ours, theirs] = [session.header, stored.header]
  if (ours.version === theirs.version && ours.vocabulary === theirs.vocabulary) {
    return compare(session.pages(), stored.pages())
  }
  let first: SessionEvent | undefined
  for await ([first] of session.pages()) break
  return { shared: 0, settled: 0, first }
}

async function retire(destination: Destination, stored: Candidate): Promise<string> {
  const wanted = olderFormatId(stored.header)
  let id = wanted
  for (let copy = 2; await destination.find(id); copy++) id = `${wanted}-${copy}`
  await destination.move(stored, id)
  return id
}

function merged(stored: Summary | undefined, incoming: Summary | undefined): Summary | undefined {
  return incoming && { ...stored, ...incoming }
}

/**
 * Follows stored sessions for as long as the log agrees with them. Where it differs, the event at that seq names
 * the branch to follow next, so a log finds the same place however often, and in whatever order, it is brought in.
 * Undefined if the way leads to an id that `skip` refuses.
 */
export async function place(
  destination: Destination,
  candidate: Candidate,
  skip: (id: string) => boolean = () => false,
): Promise<Placement | undefined> {
  let session = candidate
  let branch: PlacedSession['branch']
  let superseded: string | undefined
  while (!skip(session.header.id)) {
    const { header, count } = session
    const placed = (outcome: Placement['outcome'], added: number): Placement => ({
      session: { id: header.id, events: count, added, ...(branch && { branch }) },
      outcome,
      superseded,
    })
    const stored = await destination.find(header.id)
    if (!stored) {
      await destination.create(session, branch)
      return placed('imported', count - (branch?.at ?? 0))
    }
    if (stored.header.vocabulary === header.vocabulary && stored.header.version !== header.version) {
      if (stored.header.version < header.version) superseded = await retire(destination, stored)
      else session = { ...session, header: { ...header, id: olderFormatId(header) } }
      continue
    }
    const { shared, settled, first, isOnlyClosedOtherwise } = await compareWith(stored, session)
    if (first) {
      branch = { of: header.id, at: shared }
      // Each step starts from the log's own header: a later branch may inherit less than the one before.
      const from = { ...candidate.header, id: header.id }
      session = { ...session, header: branchHeader(from, first, settled), summary: branchSummary(session.summary) }
      continue
    }
    const added = isOnlyClosedOtherwise ? 0 : count - shared
    const lacksSummary = shared === count && count === stored.count && !stored.summary && session.summary
    if (added > 0 || lacksSummary) {
      await destination.extend(stored, { ...session, summary: merged(stored.summary, session.summary) })
    }
    return placed(added > 0 ? 'extended' : 'present', added)
  }
  return undefined
}
