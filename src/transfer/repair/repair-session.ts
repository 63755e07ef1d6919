import type { TurnkeepError } from '../../model/errors.ts'
import { storageError } from '../../model/failures.ts'
import { need } from '../../store/capabilities.ts'
import type { Recovered } from '../../store/repair.ts'
import type { Store } from '../../store/store.ts'
import { Destination } from '../destination.ts'
import { isJudged, keepOriginals, surveyAndJudge, type Verdict } from '../judge.ts'
import { place } from '../place.ts'
import type { Problem, ProblemKind } from '../problems.ts'
import type { PlacedSession, Salvage } from '../results.ts'
import { setAside } from '../salvage/set-aside.ts'
import { survey } from '../salvage/survey.ts'
import type { SourceLog } from '../sources/source-log.ts'
import { storedInfo, storedLog } from '../sources/store.ts'
import { metadataOf } from '../whole-log.ts'
import { rebuild } from './rebuild.ts'

export interface RepairedSession {
  id: string
  /** It is `refused` if the log was sound, and only dsh's loader would not take it. */
  kind: ProblemKind
  /** What was wrong. */
  damage: Salvage
  /** What the log becomes: the session itself, then its branches. */
  sessions: PlacedSession[]
  /** The file that keeps the log, or the records that were changed, as they were. Absent in a dry run. */
  original?: string
  /** Why it was left as it is. */
  error?: TurnkeepError
}

interface RepairJob {
  store: Store
  isDry: boolean
  forDsh: boolean | undefined
  result: RepairedSession
}

function recoveredLog(source: string, { info, doubt, hasLostSummary, scan }: Recovered): SourceLog {
  const { header, summary, eventCount: storedCount } = info
  const damage = doubt && { seq: 0, reason: doubt.reason, isWhole: !doubt.hasLostLabels }
  return { source, header, summary, metadata: metadataOf(info), isVerbatim: !hasLostSummary, storedCount, damage, scan }
}

async function examine({ store, forDsh }: RepairJob, log: SourceLog) {
  const found = (await isJudged(store, log.header, forDsh))
    ? await surveyAndJudge(store, log)
    : { ...(await survey(log)), verdicts: [] as Verdict[] }
  const [main] = found.sessions
  const [mended = main, ...branches] = found.sessions.map((one, index) => found.verdicts[index]?.mended ?? one)
  return { ...found, main, mended, branches }
}

/** Stores the branches and sets the rest aside, which must be safe before their log is replaced. */
async function saveTheRest(job: RepairJob, log: SourceLog) {
  const { store, isDry, result } = job
  const found = await examine(job, log)
  result.damage = found.damage ?? result.damage
  result.sessions.push({ id: result.id, events: found.main.count, added: 0 })
  const destination = new Destination(store, isDry)
  destination.assume(found.mended)
  for (const branch of found.branches) {
    const placement = await place(destination, branch)
    if (placement) result.sessions.push(placement.session)
  }
  if (!isDry && found.leftover) result.damage.setAside = await setAside(store, result.id, log, found.leftover)
  return found
}

/** For a backend that keeps a head and a header under checksums, either of which may be what is damaged. */
async function repairRecovered(job: RepairJob, recovered: Recovered): Promise<void> {
  const { store, isDry, result } = job
  const { reason, seq } = result.damage
  const { main, mended } = await saveTheRest(job, recoveredLog(store.location, recovered))
  // A read names the damage better than a scan that has stepped over it.
  if (!recovered.doubt) Object.assign(result.damage, { reason, seq })
  result.damage.isWhole &&= recovered.vouchesFor(main.count)
  if (isDry) return
  const { name, bytes } = recovered.original
  if (result.kind !== 'refused') result.original = await need(store, 'setAside', 'repair')(result.id, name, [bytes])
  if (mended !== main) result.original = await keepOriginals(store, result.id, main, mended)
  await rebuild(store, mended)
}

/** Opening a session takes out its hole and all after it, in place. What that leaves wrong needs a new log. */
async function cutAndRebuild(job: RepairJob): Promise<void> {
  const { store, result } = job
  const writer = await store.open(result.id, { isTornTail: () => true })
  result.original = writer.recovery?.setAside.location
  await writer.close()
  await need(
    store,
    'owning',
    'repair',
  )([result.id], async () => {
    const { damage, main, mended } = await examine(job, storedLog(store, await storedInfo(store, result.id)))
    if (mended !== main) result.original = await keepOriginals(store, result.id, main, mended)
    if (damage || mended !== main) await rebuild(store, mended)
  })
}

async function run(job: RepairJob): Promise<void> {
  const { store, isDry, result } = job
  const { id } = result
  const { recover, rewrite } = need(store, 'repair', 'repair')
  const work = async () => {
    if (recover) return repairRecovered(job, await recover(id))
    const info = await storedInfo(store, id)
    const { mended } = await saveTheRest(job, storedLog(store, info))
    if (rewrite && !isDry) result.original = await rewrite(id, info.revision, mended.pages())
  }
  if (isDry) return work()
  await need(store, 'owning', 'repair')([id], work)
  if (!recover && !rewrite) await cutAndRebuild(job)
}

/** Puts one stored session right in place, owning it meanwhile. A failure is reported in the result. */
export async function repairSession(
  store: Store,
  { session: id, kind = 'damage', seq = 0, reason }: Problem & { session: string },
  { isDry, forDsh }: Pick<RepairJob, 'isDry' | 'forDsh'>,
): Promise<RepairedSession> {
  const result: RepairedSession = { id, kind, damage: { seq, reason, isWhole: true }, sessions: [] }
  try {
    await run({ store, isDry, forDsh, result })
  } catch (cause) {
    result.error = storageError(cause, store.location)
  }
  return result
}
