import { Command } from 'commander'
import { sessionNotFound } from '../../model/failures.ts'
import type { Store } from '../../store/store.ts'
import { resolveId } from '../ids.ts'
import { outputClosed, outputWidth, printJson, printLines } from '../terminal/output.ts'
import { withSummary } from '../titles.ts'
import { heading } from '../transcript/layout.ts'
import { Transcript } from '../transcript/transcript.ts'
import { examples } from '../usage.ts'
import { withStore } from '../with-store.ts'

interface Options {
  full?: boolean
  json?: boolean
}

export default new Command('show')
  .description("print a session's transcript")
  .argument('<id>', 'a session id, or a unique prefix of one')
  .option('--full', 'print reasoning, context and tool output whole')
  .option('--json', 'print one event a line')
  .addHelpText('after', examples('show chat-1', 'show chat-1 --full | less', 'show chat-1 --json | jq .type'))
  .action((word: string, options: Options, command: Command) =>
    withStore(command, 'read', async (store) => {
      const id = await resolveId(store, word)
      await (options.json ? showEvents(store, id) : showTranscript(store, id, options))
    }),
  )

async function showEvents(store: Store, id: string): Promise<void> {
  for await (const page of store.pages(id)) {
    await printJson(page)
    if (outputClosed.aborted) return
  }
}

async function showTranscript(store: Store, id: string, { full = false }: Options): Promise<void> {
  const info = await store.stat(id)
  if (!info) throw sessionNotFound(id, store.location)
  await printLines(heading(await withSummary(store, info)))
  const transcript = new Transcript(info.header, { full, width: outputWidth() })
  for await (const page of store.pages(id)) {
    await printLines(transcript.add(page))
    if (outputClosed.aborted) return
  }
  await printLines(transcript.end())
}
