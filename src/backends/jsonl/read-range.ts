import type { Damage, SessionEvent } from '../../model/types.ts'
import type { Range } from '../../store/backend.ts'
import { readLog } from './log/read-log.ts'
import type { LogFile } from './log-file.ts'
import { type Mark, Prefix } from './prefix.ts'

const PAGE_ITEMS = 4096
const PAGE_BYTES = 256 * 1024
/** Stored bytes say little of how large zstd text is, so a page also ends after this many batches of records. */
const PAGE_BATCHES = 32

/** Pages of a log's events, read on from `mark`. Throws `refuse(hole)` where a hole would make them short. */
export async function* readRange(
  file: LogFile,
  mark: Mark | undefined,
  { from, to, types }: Range,
  refuse: (hole: Damage) => Error,
): AsyncGenerator<SessionEvent[]> {
  if (from >= to) return
  const prefix = new Prefix(mark)
  let page: SessionEvent[] = []
  let items = 0
  let batches = 0
  let pageStart = mark?.offset ?? 0
  for await (const records of readLog(file.source, file.path, mark)) {
    let offset = pageStart
    for (const record of records) {
      if (record.kind === 'events') offset = record.offset
      for (const event of prefix.take(record) ?? []) {
        if (event.seq < from || event.seq >= to || (types && !types.has(event.type))) continue
        page.push(event)
        items += 1 + (event.sourceEventSeqs?.length ?? 0)
      }
    }
    if (prefix.seq >= to || prefix.hole?.beyond.size) break
    if (items < PAGE_ITEMS && ++batches < PAGE_BATCHES && offset - pageStart < PAGE_BYTES) continue
    if (page.length > 0) yield page
    page = []
    items = 0
    batches = 0
    pageStart = offset
  }
  if (page.length > 0) yield page
  if (prefix.seq < to && prefix.hole?.beyond.size) throw refuse(prefix.hole)
}
