import { segmentsBelow } from '../model/directories.ts'
import type { SessionInfo, Unreadable } from '../model/types.ts'
import { checkOptions, invalid, isCount } from '../model/validate.ts'
import { backed } from '../store/backed-store.ts'
import type { Store } from '../store/store.ts'
import { checkFlag, checkFolder } from './options.ts'
import { planRemoval, type Removals, removePlanned } from './removal.ts'

/** A session goes if it meets all of `before`, `cwd` and `maxBytes` that are given. */
export interface PruneOptions {
  /** Sessions last used before this time, in epoch milliseconds. */
  before?: number
  /** Sessions in this directory or below it. */
  cwd?: string
  /** Sessions go, longest unused first, only until the sizes of all that stay add up to no more than this. */
  maxBytes?: number
  /** Also removes sessions whose header does not read, which no other criterion can judge. */
  unreadable?: boolean
  /** Changes nothing, and says what would go. */
  dryRun?: boolean
  onProgress?(done: number, total: number): void
}

export interface Pruning extends Removals {
  /** What has no readable header, and stays. */
  unreadable: Unreadable[]
}

/** Removes sessions by age, directory or total size. Their forks stay whole, and live sessions stay. */
export async function prune(store: Store, options: PruneOptions): Promise<Pruning> {
  const plan = await planPrune(store, options)
  return options.dryRun ? plan : { ...plan, ...(await removePlanned(store, plan, options.onProgress)) }
}

/** A new fork's last event is as old as its parent's. */
function lastUsed({ updatedAt, header }: SessionInfo): number {
  return Math.max(updatedAt, header.createdAt)
}

export async function planPrune(store: Store, options: PruneOptions): Promise<Pruning> {
  const host = backed(store)
  checkPruneOptions(options)
  const { before, cwd, maxBytes } = options
  const { sessions, unreadable = [] } = await store.list()
  const isCandidate = (info: SessionInfo) =>
    (before ?? cwd ?? maxBytes) !== undefined &&
    (before === undefined || lastUsed(info) < before) &&
    (cwd === undefined || segmentsBelow(cwd, info.header.cwd) !== undefined)
  const candidates = sessions.filter(isCandidate).sort((a, b) => lastUsed(a) - lastUsed(b))
  const headless = options.unreadable ? unreadable.flatMap(({ id }) => id ?? []) : []
  const plan: Pruning = {
    removed: [],
    skipped: [],
    unreadable: unreadable.filter(({ id }) => !options.unreadable || id === undefined),
  }
  return host.use(async (backend) => {
    const ids = [...(maxBytes === undefined ? candidates : sessions).map(({ header }) => header.id), ...headless]
    const sizes = new Map((await backend.upkeep.sizes(ids)).map((bytes, index) => [ids[index], bytes]))
    let total = [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0)
    const choose = async (id: string, info?: SessionInfo) => {
      const bytes = sizes.get(id) ?? 0
      if (await planRemoval(backend, plan, { id, bytes, info })) total -= bytes
    }
    for (const id of headless) await choose(id)
    for (const info of candidates) {
      if (maxBytes !== undefined && total <= maxBytes) break
      await choose(info.header.id, info)
    }
    return plan
  })
}

function checkPruneOptions(options: PruneOptions): void {
  checkOptions('prune', options, ['before', 'cwd', 'maxBytes', 'unreadable', 'dryRun', 'onProgress'])
  const { before, cwd, maxBytes, unreadable, dryRun } = options
  checkFlag('unreadable', unreadable)
  checkFlag('dryRun', dryRun)
  if (cwd !== undefined) checkFolder('The option cwd', cwd)
  if (before !== undefined && !Number.isSafeInteger(before)) {
    throw invalid('The option before must be a time in whole epoch milliseconds.')
  }
  if (maxBytes !== undefined && !isCount(maxBytes)) throw invalid('The option maxBytes must be a whole number from 0.')
  if ((before ?? cwd ?? maxBytes) === undefined && !unreadable) {
    throw invalid('prune needs to know what to remove. Give before, cwd, maxBytes or unreadable.')
  }
}
