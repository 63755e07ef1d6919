import { describe, expect, test } from 'vitest'
import { event, events, failure, storeSession, T0 } from '../support/events.ts'
import { insertEvent, rowsStore } from './rows-store.ts'

const marked = (from, to) => events(from, to, () => ({ ignorable: true }))
const NAMES = "SELECT name FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY name"

test('plain sessions need only the two tables, with NULL for what is absent', async () => {
  const log = [event(0), event(1, { data: null, sourceEventSeqs: [], surfaceOp: 'append' })]
  const { column } = await rowsStore(log)
  expect(column(NAMES)).toEqual(['events', 'sessions'])
  expect(column('SELECT * FROM sessions')).toEqual(['s', 0, 1, null, null])
  expect(column('SELECT * FROM events WHERE seq = 0')).toEqual(['s', 0, 'note', T0, '{"text":"note 0"}', null, null])
  expect(column('SELECT * FROM events WHERE seq = 1')).toEqual(['s', 1, 'note', T0 + 1, 'null', '[]', '"append"'])
})

test('side tables that another connection creates are seen at once', async () => {
  const { store, reopen } = await rowsStore()
  expect((await store.list()).sessions).toHaveLength(1)
  expect(await store.read('s')).toHaveLength(6)
  await storeSession(await reopen(), { id: 't', more: 1 }, marked(0, 1), { summary: { title: 'T' } })
  expect(await store.stat('t')).toMatchObject({ header: { more: 1 }, summary: { title: 'T' } })
  expect(await store.read('t')).toEqual(marked(0, 1))
})

test.each([
  ['appends', insertEvent('s', 6)],
  ['deletes the last row', 'DELETE FROM events WHERE seq = 5'],
  ['deletes the session', 'DELETE FROM sessions'],
  ['puts another session in its place', 'UPDATE sessions SET created_at = 2'],
])('a writer fails alone, and stores nothing, after another program %s', async (_, sql) => {
  const { store, other, column } = await rowsStore()
  const [writer, bystander] = [await store.open('s'), await store.create({ id: 't' })]
  other.exec(sql)
  const results = await Promise.allSettled([writer.append([event(6, { type: 'late' })]), bystander.append([event(0)])])
  expect(results.map(({ reason }) => reason?.code)).toEqual(['OWNERSHIP_LOST', undefined])
  expect(column("SELECT count(*) FROM events WHERE type = 'late'")).toEqual([0])
  expect(await store.read('t')).toEqual([event(0)])
})

test('a first append fails if another program has taken the id meanwhile', async () => {
  const { store, other } = await rowsStore()
  const writer = await store.create({ id: 't' })
  other.exec(`INSERT INTO sessions VALUES ('t', 0, 1, NULL, NULL); ${insertEvent('t', 0)}`)
  await expect(writer.append(marked(0, 2))).rejects.toMatchObject(failure('SESSION_EXISTS'))
  expect(await store.read('t')).toEqual([event(0)])
})

test('the revision changes when another program reuses the last seq or edits the header', async () => {
  const { store, other } = await rowsStore()
  const revisions = new Set()
  for (const sql of [
    '',
    `UPDATE events SET data = '{"text":"note x"}' WHERE seq = 5`,
    "UPDATE sessions SET cwd = '/'",
  ]) {
    other.exec(sql)
    revisions.add((await store.stat('s')).revision)
  }
  expect(revisions.size).toBe(3)
})

describe.each([true, false])('with foreign keys %s', (foreignKeys) => {
  test('a seq that another program reuses has none of the old fields', async () => {
    const { store, other } = await rowsStore(marked(0, 4), { foreignKeys })
    other.exec(`DELETE FROM events WHERE seq >= 2; ${insertEvent('s', 2)} ${insertEvent('s', 1, 'REPLACE')}`)
    await (await store.open('s')).append(marked(3, 4))
    expect(await store.read('s')).toEqual([...marked(0, 1), ...events(1, 3), ...marked(3, 4)])
  })

  test('an id that another program reuses has none of the old header or summary', async () => {
    const { store, other } = await rowsStore([], { foreignKeys })
    await storeSession(store, { id: 't', createdAt: 1, cwd: '\0', more: 1 }, [], { summary: { title: 'Old' } })
    other.exec("DELETE FROM sessions WHERE id = 't'; INSERT INTO sessions VALUES ('t', 0, 1, NULL, NULL)")
    const { header, summary } = await store.stat('t')
    expect([header, summary]).toEqual([{ id: 't', version: 0, createdAt: 1 }, undefined])
  })

  test('a session that another program deleted leaves nothing to the next of that id', async () => {
    const { store, other } = await rowsStore(marked(0, 4), { foreignKeys })
    other.exec('DELETE FROM sessions')
    await expect(store.read('s')).rejects.toMatchObject(failure('SESSION_NOT_FOUND'))
    await storeSession(store, 's', events(0, 2))
    expect(await store.read('s')).toEqual(events(0, 2))
  })
})
