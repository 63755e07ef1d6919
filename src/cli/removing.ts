// What `rm` and `prune` do once they know which sessions they mean.
import type { Command } from 'commander'
import { quote } from '../model/errors.ts'
import type { SessionList } from '../model/types.ts'
import type { Store } from '../store/store.ts'
import { withSummary } from '../upkeep/inspect.ts'
import { idsOf } from '../upkeep/overview.ts'
import { type Removal, type Removals, removePlanned, survivorsOf } from '../upkeep/removal.ts'
import type { Skipped } from '../upkeep/skipped.ts'
import { printSessions } from './session-table.ts'
import { confirm } from './terminal/confirm.ts'
import { counted, formatBytes } from './terminal/format.ts'
import { note, printJson, reportFailure } from './terminal/output.ts'
import { withProgress } from './terminal/progress.ts'

const NAMED_SURVIVORS = 10

export interface RemovalOptions {
  yes?: boolean
  dryRun?: boolean
  json?: boolean
}

export function withRemovalOptions(command: Command): Command {
  return command
    .option('-y, --yes', 'do not ask')
    .option('--dry-run', 'only list what would go')
    .option('--json', 'print { id, bytes } for each session that goes')
}

export async function askAndRemove(store: Store, plan: Removals, options: RemovalOptions): Promise<void> {
  const list = await store.list()
  if (!options.json && plan.removed.length > 0) await printPlan(store, plan.removed, list)
  reportSkipped(plan.skipped)
  if (plan.removed.length === 0) return note('Nothing was removed.')
  let { removed } = plan
  noteSurvivors(survivorsOf(list, removed))
  if (!options.dryRun) {
    await confirm(`Remove ${amount(removed)} for good?`, options)
    const result = await withProgress((onProgress) => removePlanned(store, { removed, skipped: [] }, onProgress))
    reportSkipped(result.skipped)
    removed = result.removed
  }
  if (options.json) await printJson(removed.map(({ id, bytes }) => ({ id, bytes })))
  else if (options.dryRun) note(`Would remove ${amount(removed)}.`)
  else note(`Removed ${amount(removed)}. "turnkeep compact" wipes what is left.`)
}

export function reportSkipped(skipped: readonly Skipped[]): void {
  for (const { id, error } of skipped) {
    reportFailure(
      error.message.includes(quote(id)) ? `Skipped: ${error.message}` : `Skipped ${quote(id)}: ${error.message}`,
    )
  }
}

function noteSurvivors(ids: readonly string[]): void {
  if (ids.length === 0) return
  note('Forks and subagents are sessions of their own. These stay, with all their text:')
  for (const id of ids.slice(0, NAMED_SURVIVORS)) note(`  ${id}`)
  if (ids.length > NAMED_SURVIVORS) note(`  and ${counted(ids.length - NAMED_SURVIVORS, 'other')}`)
}

async function printPlan(store: Store, removals: readonly Removal[], list: SessionList): Promise<void> {
  const rows: Removal[] = []
  await withProgress(async (onProgress) => {
    for (const removal of removals) {
      onProgress('Reading titles', rows.length, removals.length)
      rows.push({ ...removal, info: removal.info && (await withSummary(store, removal.info)) })
    }
  })
  await printSessions(rows, idsOf(list))
}

function amount(removals: readonly Removal[]): string {
  return `${counted(removals.length, 'session')} (${formatBytes(removals.reduce((sum, { bytes }) => sum + bytes, 0))})`
}
