import { Command, Option } from 'commander'
import type { SessionEvent } from '../../model/types.ts'
import { withSummary } from '../../upkeep/inspect.ts'
import { startOfTurns, surfaceEvents } from '../../upkeep/windows.ts'
import { resolveId } from '../ids.ts'
import { printLog, storedInfo } from '../print-log.ts'
import { outputWidth, printLines } from '../terminal/output.ts'
import { markdownLayout } from '../transcript/markdown-layout.ts'
import { terminalLayout } from '../transcript/terminal-layout.ts'
import { Transcript } from '../transcript/transcript.ts'
import { examples } from '../usage.ts'
import { positiveNumber } from '../values.ts'
import { withStore } from '../with-store.ts'

interface Options {
  last?: number
  surface?: boolean
  full?: boolean
  markdown?: boolean
  json?: boolean
}

export default new Command('show')
  .description("print a session's transcript")
  .argument('<id>', 'a session id, or a unique prefix of one')
  .option('--last <turns>', 'print only the last so many turns', positiveNumber)
  .addOption(new Option('--surface', 'print only what the model sees, after compaction').conflicts('last'))
  .option('--full', 'print reasoning, context and tool output whole')
  .addOption(new Option('--markdown', 'print Markdown').conflicts('json'))
  .option('--json', 'print one event a line')
  .addHelpText(
    'after',
    examples('show chat-1 --last 2', 'show chat-1 --full --markdown > chat-1.md', 'show chat-1 --json | jq .type'),
  )
  .action((word: string, { last, surface, full = false, markdown, json }: Options, command: Command) =>
    withStore(command, 'read', async (store) => {
      const id = await resolveId(store, word)
      const info = await storedInfo(store, id)
      const pages = surface
        ? [(await surfaceEvents(store, info)).map((event) => (json ? event : inPlace(event)))]
        : store.pages(id, { from: last && (await startOfTurns(store, info, last)) })
      if (json) return printLog(pages, undefined)
      const layout = markdown ? markdownLayout(full) : terminalLayout(full, outputWidth())
      const transcript = new Transcript(info.header, layout)
      await printLines(layout.heading(await withSummary(store, info)))
      await printLog(pages, transcript)
      await printLines(transcript.end())
    }),
  )

/** To the model, a result that replaced another is just a result. */
function inPlace(event: SessionEvent): SessionEvent {
  return event.type === 'tool/result' ? { ...event, surfaceOp: 'append' } : event
}
