import { Command } from 'commander'
import { planPrune } from '../../upkeep/prune.ts'
import { askAndRemove, type RemovalOptions, withRemovalOptions } from '../removing.ts'
import { reportFailure } from '../terminal/output.ts'
import { withProgress } from '../terminal/progress.ts'
import { examples, UsageError } from '../usage.ts'
import { byteSize, directory, pastTime } from '../values.ts'
import { withStore } from '../with-store.ts'

interface Options extends RemovalOptions {
  olderThan?: number
  cwd?: string
  maxSize?: number
}

const prune = new Command('prune')
  .description('remove sessions by age, directory or total size')
  .option('--older-than <when>', 'those last used before an age or date, such as 90d', pastTime)
  .option('--cwd <directory>', 'those in this directory or below it', directory)
  .option('--max-size <size>', 'the oldest, until the rest fit a size, such as 2GB', byteSize)

export default withRemovalOptions(prune)
  .addHelpText('after', '\nA session goes only if it meets each criterion that is given.')
  .addHelpText(
    'after',
    examples('prune --older-than 90d', 'prune --cwd ~/scratch --dry-run', 'prune --max-size 2GB --yes'),
  )
  .action((options: Options, command: Command) => {
    const { olderThan, cwd, maxSize } = options
    if ((olderThan ?? cwd ?? maxSize) === undefined) {
      throw new UsageError('Say what to remove, with --older-than, --cwd or --max-size.')
    }
    return withStore(command, options.dryRun ? 'read' : 'write', async (store) => {
      const plan = await withProgress(() => planPrune(store, { olderThan, cwd, maxSize }))
      for (const { id, location } of plan.unreadable) {
        const advice = id === undefined ? 'It has no id either, so remove it by hand' : '"turnkeep rm" removes it'
        reportFailure(`${id ?? location} has no readable header, and stays. ${advice}.`)
      }
      await askAndRemove(store, plan, options)
    })
  })
