import { Command } from 'commander'
import { openStore } from '../../open.ts'
import { exportSessions } from '../../transfer/export.ts'
import { resolveIds } from '../ids.ts'
import { keepHeapLean } from '../lean-heap.ts'
import { withProgress } from '../terminal/progress.ts'
import { reportTransfer } from '../transfer-report.ts'
import { examples, UsageError } from '../usage.ts'
import { expandHome, withStore } from '../with-store.ts'

interface Options {
  plain?: boolean
  json?: boolean
}

/** A plain path is a SQLite file, which nobody means by one of these names. */
const NO_DATABASE = /^(?!rows:|jsonl:|\w+:\/\/).*\.(?:jsonl?|zstd?|zip|md|txt)$/i

function checkDestination(location: string, { plain }: Options): void {
  if (plain && !location.startsWith('jsonl:')) throw new UsageError('--plain needs a destination like jsonl:FOLDER.')
  if (!NO_DATABASE.test(location)) return
  throw new UsageError(
    `${location} would be a SQLite file. Export to jsonl:FOLDER for logs, or use "turnkeep show" with --json or --markdown.`,
  )
}

export default new Command('export')
  .description('copy sessions to another store, overwriting nothing')
  .argument('<destination>', "any store's location; jsonl:FOLDER gives logs that dsh reads")
  .argument('[id...]', 'session ids, or unique prefixes; all sessions by default')
  .option('--plain', 'write jsonl logs without compression')
  .option('--json', "print one session's result a line")
  .addHelpText('after', examples('export jsonl:~/.dsh/sessions', 'export rows:chat.db chat-1 chat-2'))
  .action((location: string, words: string[], options: Options, command: Command) => {
    checkDestination(location, options)
    keepHeapLean()
    const { plain, json } = options
    return withStore(command, 'read', async (store) => {
      const ids = words.length > 0 ? await resolveIds(store, words) : undefined
      const destination = await openStore(expandHome(location), { compression: plain ? 'none' : undefined })
      const results = await withProgress((onProgress) =>
        exportSessions(store, destination, { ids, onProgress }),
      ).finally(() => destination.close())
      await reportTransfer(results, { verb: 'exported', location: destination.location, json })
    })
  })
