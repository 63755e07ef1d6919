import { existsSync } from 'node:fs'
import { format, parse, resolve } from 'node:path'
import { hasCode, type TurnkeepError } from '../model/errors.ts'
import { reasonOf } from '../model/failures.ts'
import { localPathOf } from '../model/location.ts'
import { checkOptionValues, FLAG, FUNCTION } from '../model/options.ts'
import { openStore, rescueFile } from '../open.ts'
import { checkWritable, need, whileOpen } from '../store/capabilities.ts'
import { checkStore, type Store } from '../store/store.ts'
import { IDS } from './export.ts'
import { isRepairable, type Problem } from './problems.ts'
import { dropDraft } from './repair/rebuild.ts'
import { type RepairedSession, repairSession } from './repair/repair-session.ts'
import { type VerifyOptions, verify } from './verify.ts'

export interface RepairOptions extends VerifyOptions {
  /** Reports the plan, and changes nothing. The store may be read-only. */
  dryRun?: boolean
  /** Changes only the sessions with exactly these ids, such as those of a plan that a person has agreed to. */
  ids?: readonly string[]
}

export interface RepairReport {
  sessions: RepairedSession[]
  /** Present if SQLite's own structure is damaged. That file stays as it is, and this new one is the repaired store. */
  copy?: { location: string; reason: string; isWhole?: boolean }
  /** The working copies that a killed repair left, which are removed. Absent if there are none. */
  drafts?: string[]
  /** What repair cannot put right, or was told to leave. */
  remaining: Problem[]
}

/** The problem that stands for each session: its last damage, which says more than a fault of the structure. */
function leadingProblems(problems: (Problem & { session: string })[]) {
  const bySession = Map.groupBy(problems, ({ session }) => session).values()
  return [...bySession].flatMap((own) => own.findLast(({ kind }) => kind !== 'refused') ?? own)
}

async function repairSessions(store: Store, problems: Problem[], options: RepairOptions): Promise<RepairReport> {
  const { dryRun: isDry = false, forDsh, onProgress } = options
  const ids = options.ids && new Set(options.ids)
  const chosen = new Set(problems.filter(isRepairable).filter(({ session }) => ids?.has(session) ?? true))
  const leading = leadingProblems([...chosen])
  const drafts = leading.filter(({ kind }) => kind === 'draft').map(({ session }) => session)
  if (!isDry) for (const id of drafts) await dropDraft(store, id)
  const sessions: RepairedSession[] = []
  for (const problem of leading.filter(({ kind }) => kind !== 'draft')) {
    onProgress?.(problem.session, sessions.length, leading.length)
    sessions.push(await repairSession(store, problem, { isDry, forDsh }))
  }
  const remaining = problems.filter((problem) => !isRepairable(problem) || !chosen.has(problem))
  // Damage can hide what else dsh refuses in a log, so the mended ones are judged again.
  if ((forDsh ?? store.capabilities?.isReadByDsh) && !isDry && sessions.some(({ kind }) => kind === 'damage')) {
    const failed = new Set<unknown>(sessions.filter(({ error }) => error).map(({ id }) => id))
    const after = (await verify(store, { forDsh, onProgress })).problems
    remaining.splice(0, Infinity, ...after.filter((problem) => !isRepairable(problem) || !failed.has(problem.session)))
  }
  return { sessions, ...(drafts.length > 0 && { drafts }), remaining }
}

/** Where the copy of a damaged file goes: beside it, under a name that is free. */
function rescuePath(path: string): string {
  const { dir, name, ext } = parse(path)
  for (let copy = 1; ; copy++) {
    const target = format({ dir, name: `${name}.repaired${copy > 1 ? `-${copy}` : ''}`, ext })
    if (!existsSync(target)) return target
  }
}

async function repairCopy(path: string, reason: string, options: RepairOptions): Promise<RepairReport> {
  const { dryRun, forDsh, onProgress } = options
  const location = rescuePath(path)
  if (dryRun) return { sessions: [], copy: { location, reason }, remaining: [] }
  onProgress?.(`Copying into ${location}`)
  const isWhole = await rescueFile(path, location)
  const store = await openStore(location)
  try {
    const { problems } = await verify(store, { forDsh, onProgress })
    // The copy is a new store, so all of it is repaired.
    return { ...(await repairSessions(store, problems, { forDsh, onProgress })), copy: { location, reason, isWhole } }
  } finally {
    await store.close()
  }
}

async function repairStore(store: Store, options: RepairOptions, reopen?: () => Promise<Store>) {
  const { file } = need(store, 'repair', 'repair')
  const { problems } = await verify(store, { forDsh: options.forDsh, onProgress: options.onProgress })
  const broken = problems.find(({ kind }) => kind === 'file')
  if (broken && file !== undefined) return repairCopy(file, broken.reason, options)
  if (options.dryRun || !reopen || !problems.some(isRepairable)) return repairSessions(store, problems, options)
  await store.close()
  const writable = await reopen()
  return repairSessions(writable, problems, options).finally(() => writable.close())
}

async function repairLocation(location: string, options: RepairOptions): Promise<RepairReport> {
  let store: Store
  try {
    // Opening to write can change a file, and creates a store that is missing.
    store = await openStore(location, { readOnly: true })
  } catch (error) {
    const path = hasCode(error, 'CORRUPT') ? localPathOf(location) : undefined
    if (path === undefined) throw error
    return repairCopy(resolve(path), reasonOf(error as TurnkeepError), options)
  }
  return repairStore(store, options, () => openStore(location)).finally(() => store.close())
}

/**
 * Salvages the damaged sessions of a store in place, by the rules of `importSessions`, mends what dsh refuses, and
 * keeps what it takes out or changes. Stop any program that writes the store without turnkeep first. Give a location
 * in place of a store for a SQLite file that no longer opens.
 */
export async function repair(store: Store | string, options: RepairOptions = {}): Promise<RepairReport> {
  checkOptionValues('repair', options, { dryRun: FLAG, ids: IDS, forDsh: FLAG, onProgress: FUNCTION })
  if (typeof store === 'string') return repairLocation(store, options)
  checkStore(store)
  if (!options.dryRun) checkWritable(store)
  return whileOpen(store, () => repairStore(store, options))
}
