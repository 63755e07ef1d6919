import { TurnkeepError } from '../model/errors.ts'
import type { SessionInfo } from '../model/types.ts'
import { summaryAfter, TITLE_TYPE } from '../session/summary.ts'
import type { Store } from '../store/store.ts'
import { oneLine } from './terminal/text.ts'

/** Fit for one line. Undefined if there is none worth showing. */
export function shownTitle({ summary }: SessionInfo): string | undefined {
  return (typeof summary?.title === 'string' && oneLine(summary.title)) || undefined
}

/** Derives the summary that another program's log lacks. A log that does not read comes back marked as damaged. */
export async function withSummary(store: Store, info: SessionInfo): Promise<SessionInfo> {
  if (info.summary || info.header.vocabulary !== undefined) return info
  const result = { ...info }
  try {
    for await (const page of store.pages(info.header.id, { types: [TITLE_TYPE] })) {
      result.summary = summaryAfter(page, result.summary)
    }
  } catch (error) {
    if (!(error instanceof TurnkeepError)) throw error
    // A session that was deleted since it was listed is not damaged.
    if (error.code !== 'SESSION_NOT_FOUND') result.damage ??= { seq: error.seq, reason: reasonOf(error) }
  }
  return result
}

/** The cause alone, out of a message that also names the session and gives advice. */
function reasonOf({ message }: TurnkeepError): string {
  return / is damaged(?: at seq \d+)?: (.*)\. Nothing was changed/s.exec(message)?.[1] ?? message.replace(/\.$/, '')
}
