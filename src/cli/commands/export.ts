import { Command } from 'commander'
import { openStore } from '../../open.ts'
import { exportSessions } from '../../transfer/export.ts'
import { resolveIds } from '../ids.ts'
import { withProgress } from '../terminal/progress.ts'
import { reportTransfer } from '../transfer-report.ts'
import { examples } from '../usage.ts'
import { expandHome, withStore } from '../with-store.ts'

interface Options {
  plain?: boolean
  json?: boolean
}

export default new Command('export')
  .description('copy sessions to another store, overwriting nothing')
  .argument('<destination>', "any store's location; jsonl:FOLDER gives logs that dsh reads")
  .argument('[id...]', 'session ids, or unique prefixes; all sessions by default')
  .option('--plain', 'write jsonl logs without compression')
  .option('--json', "print one session's result a line")
  .addHelpText('after', examples('export jsonl:~/.dsh/sessions', 'export rows:chat.db chat-1 chat-2'))
  .action((location: string, words: string[], { plain, json }: Options, command: Command) =>
    withStore(command, 'read', async (store) => {
      const ids = words.length > 0 ? await resolveIds(store, words) : undefined
      const destination = await openStore(expandHome(location), { compression: plain ? 'none' : undefined })
      const results = await withProgress((onProgress) =>
        exportSessions(store, destination, { ids, onProgress }),
      ).finally(() => destination.close())
      await reportTransfer(results, { verb: 'exported', location: destination.location, json })
    }),
  )
