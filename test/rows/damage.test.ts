import { copyFileSync, existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { resumeSession } from '../../src/index.ts'
import { openForTest } from '../support/backends.ts'
import { events, failure, idsOf, storeSession, T0, take } from '../support/events.ts'
import { hasRealData, realData } from '../support/real-data.ts'
import { scratch } from '../support/scratch.ts'
import { rowsStore } from './rows-store.ts'

const rowsIn = (path) =>
  readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

describe.each([
  ['a missing row', 'DELETE FROM events'],
  ['data that is not JSON', `UPDATE events SET data = '{"te'`],
  ['sources that are no list', "UPDATE events SET source_event_seqs = '{}'"],
  ['a surface_op that is not JSON', "UPDATE events SET surface_op = 'append'"],
  ['a time past the safe integers', 'UPDATE events SET time = 9223372036854775807'],
])('%s in the middle', (_, damage) => {
  test('fails every call that needs the row, changes nothing, and stays local', async () => {
    const { store, other, column } = await rowsStore()
    await storeSession(store, 'good', events(0, 1))
    other.exec(`${damage} WHERE seq = 3`)
    const before = column('SELECT data FROM events')
    const corrupt = failure('CORRUPT', { session: 's', seq: 3 })
    for (const range of [{}, { from: 3 }, { from: 1, to: 4 }, { types: ['note'] }, { types: ['other'] }]) {
      await expect(store.read('s', range)).rejects.toMatchObject(corrupt)
    }
    await expect(store.open('s')).rejects.toMatchObject(corrupt)
    await expect(store.fork('s', { id: 'f' })).rejects.toMatchObject(corrupt)
    expect(column('SELECT data FROM events')).toEqual(before)
    expect(await store.read('s', { to: 3 })).toEqual(events(0, 3))
    expect(idsOf(await store.list())).toEqual(['s', 'good'])
    await store.fork('s', { id: 'f', at: 3 })
    await store.delete('s')
    expect(await store.read('f')).toEqual(events(0, 3))
  })
})

test('a trailing fragment is skipped by reads, set aside by open, and removed with its session', async () => {
  const { store, other } = await rowsStore()
  other.exec(
    `UPDATE events SET data = '{"te' WHERE seq = 4; UPDATE events SET data = CAST(x'7bff' AS TEXT) WHERE seq = 5`,
  )
  expect(await store.read('s')).toEqual(events(0, 4))
  expect(await store.stat('s')).toMatchObject({ eventCount: 4, updatedAt: T0 + 3 })
  const writer = await store.open('s')
  const { location, ...counts } = writer.recovery.setAside
  expect(counts).toEqual({ seq: 4, records: 2, bytes: statSync(location).size })
  expect(rowsIn(location)).toMatchObject([
    { session_id: 's', seq: 4, type: 'note', time: T0 + 4, data: '{"te' },
    { seq: 5, data: { base64: 'e/8=' } },
  ])
  await writer.append(events(4, 5))
  await writer.close()
  expect(await store.read('s')).toEqual(events(0, 5))

  other.exec("UPDATE events SET data = '' WHERE seq = 4")
  await (await store.open('s')).close()
  expect(rowsIn(location)).toHaveLength(2)
  await store.delete('s')
  expect(existsSync(location)).toBe(false)
})

test.each([
  ['loses its last rows', 'DELETE FROM events WHERE seq >= 4000', 'CORRUPT'],
  ['is deleted', 'DELETE FROM sessions', 'SESSION_NOT_FOUND'],
])('a read fails if the session %s between two pages', async (_, sql, code) => {
  const { store, other } = await rowsStore(events(0, 5000))
  const pages = store.pages('s')[Symbol.asyncIterator]()
  await take(pages, 1)
  other.exec(sql)
  await expect(take(pages, Infinity)).rejects.toMatchObject(failure(code))
})

test('a session whose header does not read is named by list, and can be deleted', async () => {
  const { store, other } = await rowsStore()
  await storeSession(store, 'good')
  other.exec("UPDATE sessions SET created_at = 9223372036854775807 WHERE id = 's'")
  expect(await store.list()).toMatchObject({ sessions: [{ header: { id: 'good' } }], unreadable: [{ id: 's' }] })
  await expect(store.stat('s')).rejects.toMatchObject(failure('CORRUPT'))
  await store.delete('s')
  expect((await store.list()).unreadable).toBeUndefined()
})

describe.runIf(hasRealData)('a schema 2 file from another program', () => {
  function openCopy() {
    const path = join(scratch(), 'sessions.db')
    copyFileSync(join(realData, 'sqlite/rows-schema-2.db'), path)
    return openForTest(path)
  }

  async function resumed(store, id) {
    const session = await resumeSession(store, id)
    await session.close()
    return { recovery: session.recovery, log: await store.read(id) }
  }

  test('lists its sessions, and reads the whole ones', async () => {
    const store = await openCopy()
    expect(idsOf(await store.list()).sort()).toEqual(['clean', 'early-corrupt', 'early-open-turn', 'early-torn-tail'])
    expect(await store.read('clean')).toHaveLength(142)
    expect(await store.read('early-open-turn')).toHaveLength(11)
  })

  test('resumes an open turn', async () => {
    const { log } = await resumed(await openCopy(), 'early-open-turn')
    expect(log.slice(11).map(({ type }) => type)).toEqual(['tool/result', 'step/end', 'turn/end'])
  })

  test('resumes a torn tail, with its two rows set aside', async () => {
    const store = await openCopy()
    await expect(store.read('early-torn-tail')).rejects.toMatchObject(failure('CORRUPT', { seq: 9 }))
    const { log, recovery } = await resumed(store, 'early-torn-tail')
    expect(log.slice(9).map(({ type }) => type)).toEqual(['step/end', 'turn/end'])
    expect(recovery.setAside).toMatchObject({ seq: 9, records: 2 })
    expect(rowsIn(recovery.setAside.location).map(({ type }) => type)).toEqual(['assistant/message', 'tool/call'])
  })

  test('refuses a hole before the last finished turn', async () => {
    const store = await openCopy()
    const before = await store.list()
    await expect(resumeSession(store, 'early-corrupt')).rejects.toMatchObject(failure('CORRUPT', { seq: 2 }))
    expect(await store.list()).toEqual(before)
  })
})
