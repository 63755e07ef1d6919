// Holds a log to the rules of dsh's loader. The rules themselves belong to the vocabulary.
import { quote } from '../model/errors.ts'
import type { SessionEvent, SessionHeader } from '../model/types.ts'
import type { Refusal } from '../store/repair.ts'
import type { Store } from '../store/store.ts'
import { vocabularyOf } from '../vocabularies/index.ts'
import type { Loader, Mender } from '../vocabularies/vocabulary.ts'
import { keepAside } from './salvage/set-aside.ts'
import { type Survey, survey } from './salvage/survey.ts'
import type { SourceLog } from './sources/source-log.ts'
import type { WholeLog } from './whole-log.ts'

export interface Verdict {
  refusals: Refusal[]
  /** The log with all mended that can be. It is the very same object if nothing can. */
  mended: WholeLog
}

export function refusalClause({ seq, reason }: Refusal): string {
  return seq === undefined ? reason : `${reason} (seq ${seq})`
}

/**
 * Whether a stored session is held to dsh's rules. Unless `forDsh` says, a program's own sessions are not, since their
 * events are theirs to choose. A file of a form that dsh refuses is none of those: turnkeep writes no such file.
 */
export async function isJudged(store: Store, header: SessionHeader, forDsh: boolean | undefined): Promise<boolean> {
  const { loader } = vocabularyOf(header)
  const { isReadByDsh, repair } = store.capabilities ?? {}
  if (!loader || !(forDsh ?? isReadByDsh)) return false
  if (forDsh || loader.wrote(header)) return true
  // Whatever keeps the file from being read, reading the session will report.
  return Boolean((await repair?.fileRefusals?.(header.id).catch(() => undefined))?.length)
}

/** A store whose files dsh reads keeps a field that dsh would refuse out of those files, and so needs none mended. */
export function judgeHeader(store: Store, loader: Loader, header: SessionHeader) {
  const verdict = loader.judgeHeader(header)
  if (!store.capabilities?.isReadByDsh) return verdict
  return { mended: header, refusals: verdict.refusals.filter(({ isMendable }) => !isMendable) }
}

/** Judges a log as it would lie in `store`. `primed` has seen its events already, which spares a read. */
export async function judge(store: Store, log: WholeLog, primed?: Mender): Promise<Verdict> {
  const { loader } = vocabularyOf(log.header)
  if (!loader) {
    const reason = `it has the vocabulary ${quote(String(log.header.vocabulary))}`
    return { refusals: [{ reason, isMendable: false }], mended: log }
  }
  const mender = primed ?? loader.mender(log.header)
  if (!primed) for await (const page of log.pages()) for (const event of page) mender.mend(event)
  const { mended: header, refusals: ofHeader } = judgeHeader(store, loader, log.header)
  const ofEvents = mender.refusals()
  const refusals = [...ofHeader, ...ofEvents]
  if (!ofEvents.some(({ isMendable }) => isMendable)) {
    return { refusals, mended: header === log.header ? log : { ...log, header } }
  }
  const fresh = () => loader.mender(log.header)
  async function* pages() {
    const each = fresh()
    for await (const page of log.pages()) yield page.map((event) => each.mend(event))
  }
  return { refusals, mended: { ...log, header, pages } }
}

/** Surveys a log, and judges each session in it. A log that is one session is read only once for both. */
export async function surveyAndJudge(store: Store, log: SourceLog): Promise<Survey & { verdicts: Verdict[] }> {
  const mender = vocabularyOf(log.header).loader?.mender(log.header)
  const found = await survey(log, (event) => mender?.mend(event))
  const primed = !found.damage || found.isTorn ? mender : undefined
  const verdicts: Verdict[] = []
  for (const session of found.sessions) verdicts.push(await judge(store, session, primed))
  return { ...found, verdicts }
}

/** Keeps what mending changes, as it was: the header if that changes, then each such event. Returns the file's path. */
export function keepOriginals(store: Store, id: string, log: WholeLog, mended: WholeLog): Promise<string | undefined> {
  const lineOf = (record: SessionEvent | SessionHeader) => Buffer.from(`${JSON.stringify(record)}\n`)
  return keepAside(store, id, 'original', async function* () {
    if (mended.header !== log.header) yield lineOf(log.header)
    const mender = mended.pages === log.pages ? undefined : vocabularyOf(log.header).loader?.mender(log.header)
    if (!mender) return
    for await (const page of log.pages()) yield* page.filter((event) => mender.mend(event) !== event).map(lineOf)
  })
}
