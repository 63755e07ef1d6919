import type { SessionInfo } from '../model/types.ts'
import { oneLine } from './terminal/text.ts'

/** Fit for one line. Undefined if there is none worth showing. */
export function shownTitle({ summary }: SessionInfo): string | undefined {
  return (typeof summary?.title === 'string' && oneLine(summary.title)) || undefined
}
