import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openForTest } from '../support/backends.ts'
import { events } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { otherProgram } from '../support/sqlite.ts'
import { sessions } from './format-1.ts'
import { storedSessions } from './plain-decoder.ts'

function frozenCopy() {
  const path = join(scratch(), 'agent.db')
  copyFileSync(new URL('format-1.db', import.meta.url), path)
  return path
}

test('the frozen file has blocks of every form, a fork and a deleted base', () => {
  const column = (query) => otherProgram(frozenCopy()).prepare(query).all().flatMap(Object.values)
  expect(column('SELECT DISTINCT hex(substr(bytes, 5, 1)) FROM blocks ORDER BY 1')).toEqual(['00', '01', '02'])
  expect(column('SELECT base.id FROM logs JOIN logs base ON base.log = logs.base ORDER BY 1')).toEqual([null, 'hard'])
})

test('a file of format 1 opens whole, and takes appends', async () => {
  const store = await openForTest(frozenCopy())
  expect((await store.list()).sessions).toHaveLength(sessions.length)
  for (const { header, summary, events: log } of sessions) {
    const info = await store.stat(header.id)
    expect([info.header, info.summary, info.eventCount, info.damage]).toEqual([header, summary, log.length, undefined])
    const more = events(log.length, log.length + 200)
    const writer = await store.open(header.id)
    await writer.append(more)
    await writer.close()
    expect(JSON.stringify(await store.read(header.id))).toBe(JSON.stringify([...log, ...more]))
  }
})

test('a decoder that follows the manual reads the frozen file', () => {
  expect(storedSessions(otherProgram(frozenCopy()))).toEqual(sessions)
})
