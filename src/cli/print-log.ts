import { sessionNotFound } from '../model/failures.ts'
import type { SessionEvent, SessionInfo } from '../model/types.ts'
import type { Store } from '../store/store.ts'
import { outputClosed, printJson, printLines } from './terminal/output.ts'
import type { Transcript } from './transcript/transcript.ts'

export async function storedInfo(store: Store, id: string): Promise<SessionInfo> {
  const info = await store.stat(id)
  if (!info) throw sessionNotFound(id, store.location)
  return info
}

/** Prints through a transcript or, without one, as JSON. Stops reading once the reader has gone. */
export async function printLog(
  pages: AsyncIterable<SessionEvent[]> | Iterable<SessionEvent[]>,
  transcript: Transcript | undefined,
): Promise<void> {
  for await (const page of pages) {
    await (transcript ? printLines(transcript.add(page)) : printJson(page))
    if (outputClosed.aborted) return
  }
}
