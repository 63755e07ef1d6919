import { Command } from 'commander'
import { planRemovals } from '../../upkeep/removal.ts'
import { resolveIds } from '../ids.ts'
import { askAndRemove, type RemovalOptions, withRemovalOptions } from '../removing.ts'
import { examples } from '../usage.ts'
import { withStore } from '../with-store.ts'

export default withRemovalOptions(new Command('rm'))
  .description('remove sessions; their forks stay whole')
  .argument('<id...>', 'session ids, or unique prefixes of them')
  .addHelpText('after', examples('rm chat-1 chat-2', 'rm chat-1 --yes && turnkeep compact'))
  .action((words: string[], options: RemovalOptions, command: Command) =>
    withStore(command, options.dryRun ? 'read' : 'write', async (store) =>
      askAndRemove(store, await planRemovals(store, await resolveIds(store, words)), options),
    ),
  )
