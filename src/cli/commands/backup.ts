import { Command } from 'commander'
import { backup } from '../../upkeep/backup.ts'
import { problemLine } from '../problem-line.ts'
import { counted, formatBytes } from '../terminal/format.ts'
import { note, print, printJson, reportFailure } from '../terminal/output.ts'
import { withProgress } from '../terminal/progress.ts'
import { examples } from '../usage.ts'
import { expandHome, withStore } from '../with-store.ts'

export default new Command('backup')
  .description('copy the store while agents write, and verify the copy')
  .argument('<file>', 'a path where nothing is; a jsonl store gives a folder')
  .option('--json', 'print { location, bytes, sessions, events, problems }')
  .addHelpText('after', examples('backup ~/backups/sessions-$(date +%F).db'))
  .action((path: string, { json }: { json?: boolean }, command: Command) =>
    withStore(command, 'read', async (store) => {
      const result = await withProgress((onProgress) => backup(store, expandHome(path), { onProgress }))
      const { location, bytes, sessions, events, problems } = result
      const serious = problems.filter(({ isHarmless }) => !isHarmless).length
      if (json) await printJson([result])
      else {
        await print(`Copied ${counted(sessions, 'session')} (${formatBytes(bytes)}) to ${location}.`)
        if (serious === 0) await print(`Verified ${counted(events, 'event')} in the copy: no damage.`)
      }
      for (const problem of problems) note(problemLine(problem))
      if (serious > 0) {
        reportFailure(`The copy has ${counted(serious, 'problem')}, and is kept. "turnkeep verify" checks the store.`)
      }
    }),
  )
