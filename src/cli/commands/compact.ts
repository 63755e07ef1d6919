import { Command } from 'commander'
import { compact, SERVER_REMAINS } from '../../upkeep/compact.ts'
import { formatBytes } from '../terminal/format.ts'
import { note, print, printJson, reportFailure } from '../terminal/output.ts'
import { withProgress } from '../terminal/progress.ts'
import { examples } from '../usage.ts'
import { withStore } from '../with-store.ts'

export default new Command('compact')
  .description('pack sessions tightly, wipe deleted ones, free space')
  .option('--json', 'print { bytesBefore, bytesAfter, notWiped }')
  .addHelpText('after', examples('compact'))
  .action((options: { json?: boolean }, command: Command) =>
    withStore(command, 'write', async (store) => {
      const result = await withProgress((onProgress) => compact(store, { onProgress }))
      const { bytesBefore, bytesAfter, notWiped } = result
      if (options.json) await printJson([result])
      else await print(`Compacted ${store.location} from ${formatBytes(bytesBefore)} to ${formatBytes(bytesAfter)}.`)
      for (const remnant of notWiped) {
        // That holds for every run on a server, so it is no failure of this one.
        if (remnant === SERVER_REMAINS) note(remnant)
        else reportFailure(`Not wiped: ${remnant}`)
      }
    }),
  )
