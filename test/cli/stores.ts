// Stores for the CLI's tests to look at.
import { join } from 'node:path'
import { openStore } from '../../src/open.ts'
import { scratch } from '../support/scratch.ts'

export const TIME = Date.UTC(2026, 0, 2, 3, 4)

export const text = (words) => [{ type: 'text', text: words }]

/** Numbers `[type, data, otherFields]` entries. */
export function log(...entries) {
  return entries.map(([type, data, fields], seq) => ({ type, seq, time: TIME, data, ...fields }))
}

export function said(words) {
  return ['user/message', { role: 'user', content: text(words), source: { kind: 'user' } }, { surfaceOp: 'append' }]
}

/** Each session is its header, with `events` and `title` beside the header's fields. Returns the location. */
export async function storeWith(sessions, location = join(scratch(), 'agent.db')) {
  const store = await openStore(location, location.startsWith('jsonl:') ? { compression: 'none' } : {})
  for (const { events = [], title, ...header } of sessions) {
    const writer = await store.create({ createdAt: TIME, ...header })
    await writer.append(events, title === undefined ? {} : { summary: { title } })
  }
  await store.close()
  return location
}
