import type { Scanned } from '../../../store/upkeep.ts'
import type { LogRecord } from './log-record.ts'

/** A batch of records without their places, with neighbouring events joined. */
export function scannedOf(records: readonly LogRecord[]): Scanned[] {
  const found: Scanned[] = []
  for (const record of records) {
    if (record.kind === 'unreadable') found.push({ unreadable: record.bytes, reason: record.reason })
    if (record.kind !== 'events') continue
    const last = found.at(-1)
    if (last && 'events' in last) last.events.push(...record.events)
    else found.push({ events: record.events })
  }
  return found
}
