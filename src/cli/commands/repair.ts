import { Command } from 'commander'
import { quote } from '../../model/errors.ts'
import type { RepairedSession } from '../../transfer/repair/repair-session.ts'
import { type RepairReport, repair } from '../../transfer/repair.ts'
import { problemLine } from '../problem-line.ts'
import { confirm } from '../terminal/confirm.ts'
import { counted } from '../terminal/format.ts'
import { note, print, printJson, printLines, reportFailure } from '../terminal/output.ts'
import { withProgress } from '../terminal/progress.ts'
import { oneLine } from '../terminal/text.ts'
import { branchLine, plainError } from '../transfer-report.ts'
import { examples } from '../usage.ts'
import { storeLocation } from '../with-store.ts'

interface Options {
  dryRun?: boolean
  yes?: boolean
  json?: boolean
}

export default new Command('repair')
  .description('salvage damaged sessions in place, keeping the original bytes')
  .option('--dry-run', 'show the plan, and change nothing')
  .option('-y, --yes', 'do not ask')
  .option('--json', 'print the report as JSON')
  .addHelpText('after', examples('repair --dry-run', 'repair --store jsonl:~/.dsh/sessions'))
  .action(async (options: Options, command: Command) => {
    const location = storeLocation(command)
    const run = (dryRun: boolean) => withProgress((onProgress) => repair(location, { dryRun, onProgress }))
    const plan = await run(true)
    const hasWork = plan.copy !== undefined || plan.sessions.length > 0
    const lines = hasWork
      ? planLines(plan)
      : [plan.remaining.length > 0 ? 'Repair can change nothing here.' : 'There is nothing to repair.']
    if (options.json) for (const line of lines) note(line)
    else await printLines(lines)
    if (hasWork) note('Stop dsh, and any other program that writes this store, before repairing it.')
    const isRun = hasWork && !options.dryRun
    if (isRun) await confirm('Repair?', options)
    const report = isRun ? await run(false) : plan
    if (options.json) await printJson([{ ...report, sessions: report.sessions.map(plainError) }])
    else if (isRun) await printOutcome(report)
    reportFailures(report)
  })

function sessionLines({ id, damage, sessions, error }: RepairedSession): string[] {
  const fate = damage.isWhole ? 'no real work is missing' : 'real work may be missing; what has no place is set aside'
  const steps = error ? [] : [...sessions.map(branchLine), fate]
  return [
    `Session ${quote(id)} is damaged at seq ${damage.seq}: ${damage.reason}.`,
    ...steps.map((step) => `  ${step}`),
  ]
}

function planLines({ sessions, copy }: RepairReport): string[] {
  if (!copy) return ['Plan:', ...sessions.flatMap(sessionLines)]
  return [
    `The file is damaged: ${oneLine(copy.reason)}.`,
    `Plan: leave it as it is, and copy what still reads into ${copy.location}.`,
  ]
}

async function printOutcome({ sessions, copy }: RepairReport): Promise<void> {
  const repaired = sessions.filter(({ error }) => !error)
  for (const session of repaired) {
    const { id, original, damage } = session
    await printLines(copy ? sessionLines(session) : [`Repaired ${quote(id)}.`])
    if (original) await print(`  the original is kept in ${original}`)
    if (damage.setAside) await print(`  what could not be placed is set aside in ${damage.setAside}`)
  }
  if (!copy) return print(`Repaired ${counted(repaired.length, 'session')}.`)
  await print(`The repaired store is ${copy.location}. Use it from now on.`)
}

function reportFailures({ sessions, copy, remaining }: RepairReport): void {
  for (const { id, error, damage } of sessions) {
    if (error) reportFailure(`Session ${quote(id)} was left as it is. ${error.message}`)
    else if (!damage.isWhole) process.exitCode = 1
  }
  if (copy?.isWhole === false)
    reportFailure('Some rows did not read, so whole sessions may be missing. Keep the old file.')
  else if (copy && !copy.isWhole) process.exitCode = 1
  for (const problem of remaining) reportFailure(problemLine(problem))
}
