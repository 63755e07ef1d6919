import { Command } from 'commander'
import type { Store } from '../../store/store.ts'
import { awaitFirstAppend, endOfMessages, startOfMessages } from '../../upkeep/windows.ts'
import { resolveId } from '../ids.ts'
import { printLog, storedInfo } from '../print-log.ts'
import { outputClosed, outputWidth, printJson, printLines } from '../terminal/output.ts'
import { StreamingPrinter } from '../transcript/streaming-printer.ts'
import { terminalLayout } from '../transcript/terminal-layout.ts'
import { Transcript } from '../transcript/transcript.ts'
import { examples } from '../usage.ts'
import { wholeNumber } from '../values.ts'
import { withStore } from '../with-store.ts'

interface Options {
  follow?: boolean
  limit: number
  full?: boolean
  json?: boolean
}

export default new Command('tail')
  .description("print a session's end, or follow it as it is written")
  .argument('<id>', 'a session id, or a unique prefix of one')
  .option('-f, --follow', 'go on printing until Ctrl+C')
  .option('-n, --limit <count>', 'how many messages to begin with', wholeNumber, 10)
  .option('--full', 'print reasoning, context and tool output whole')
  .option('--json', 'print one event a line')
  .addHelpText('after', examples('tail -f chat-1', 'tail -f -n 0 chat-1 --json | jq .type'))
  .action((word: string, options: Options, command: Command) =>
    withStore(command, 'read', async (store) => {
      const isNew = options.follow && (await awaitFirstAppend(store, word))
      await tail(store, await resolveId(store, word), options, isNew)
    }),
  )

async function tail(store: Store, id: string, { follow, limit, full = false, json }: Options, isNew = false) {
  const info = await storedInfo(store, id)
  const from = isNew ? 0 : await startOfMessages(store, info, limit)
  const following = (seq: number) => store.follow(id, { from: seq, signal: outputClosed })
  if (json) {
    if (!follow) return printLog(store.pages(id, { from }), undefined)
    for await (const event of following(from)) await printJson([event])
    return
  }
  const layout = terminalLayout(full, outputWidth())
  const transcript = new Transcript(info.header, layout)
  if (!follow) {
    await printLog(store.pages(id, { from }), transcript)
    return limit === 0 ? undefined : printLines(transcript.end())
  }
  // A reply that is under way streams from its first word.
  const to = await endOfMessages(store, info)
  await printLog(store.pages(id, { from, to }), transcript)
  const printer = new StreamingPrinter(transcript, layout)
  try {
    for await (const event of following(to === 0 ? from : to)) await printer.add(event)
  } finally {
    await printer.endLine()
  }
}
