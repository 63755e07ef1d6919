import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { backendOf } from '../support/backend-of.ts'
import { openForTest } from '../support/backends.ts'
import { event, events, failure, storeSession } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { insertEvent, rowsStore } from './rows-store.ts'

const upkeepOf = (store) => backendOf(store).upkeep

test('scan gives every row in order, past holes, and check names rows that no read reaches', async () => {
  const { store, other } = await rowsStore()
  const upkeep = upkeepOf(store)
  expect(await upkeep.check()).toEqual([])
  other.exec(`DELETE FROM events WHERE seq = 1; UPDATE events SET data = '{' WHERE seq = 3; ${insertEvent('s', -1)}`)
  const scanned = await Array.fromAsync(upkeep.scan('s'))
  expect(scanned.map((part) => part.events ?? JSON.parse(part.unreadable).data)).toEqual([
    '{"text":"note -1"}',
    [event(0), event(2)],
    '{',
    events(4, 6),
  ])
  expect(await upkeep.check()).toMatchObject([{ session: 's' }])
})

test('reheader moves a log with its side rows, in one commit or not at all', async () => {
  const { store } = await rowsStore()
  const upkeep = upkeepOf(store)
  const log = events(0, 2, () => ({ ignorable: true }))
  await storeSession(store, { id: 't', old: true }, log, { summary: { title: 'T' } })
  const to = (id, fields) => ({ id, version: 1, createdAt: 2, ...fields })
  const before = await store.list()
  const clash = upkeep.reheader([
    { id: 's', header: to('u') },
    { id: 't', header: to('u') },
  ])
  await expect(clash).rejects.toMatchObject(failure('SESSION_EXISTS'))
  expect(await store.list()).toEqual(before)
  await upkeep.reheader([
    { id: 's', header: to('u', { more: 1 }) },
    { id: 't', header: to('s', { cwd: '/new' }) },
  ])
  expect((await store.list()).sessions.map(({ header, summary }) => [header, summary])).toEqual([
    [to('u', { more: 1 }), undefined],
    [to('s', { cwd: '/new' }), { title: 'T' }],
  ])
  expect([await store.read('s'), await store.read('u')]).toEqual([log, events(0, 6)])
  expect(await upkeep.check()).toEqual([])
})

test('compact wipes deleted text and gives its space back, beside a writer', async () => {
  const { store, other } = await rowsStore(events(0, 6), { foreignKeys: false })
  const upkeep = upkeepOf(store)
  for (const id of ['ours', 'theirs']) await storeSession(store, id, [event(0, { data: 'secret'.repeat(50_000) })])
  const [small, large, none] = await upkeep.sizes(['s', 'ours', 'nobody'])
  expect([small > 0 && small < 1000, large > 300_000, none]).toEqual([true, true, 0])
  await store.delete('ours')
  other.exec("DELETE FROM sessions WHERE id = 'theirs'")
  other.close()
  const writer = await store.open('s')
  await upkeep.compact()
  expect(await upkeep.totalSize()).toBeLessThan(100_000)
  await writer.append(events(6, 7))
  await store.close()
  expect(readFileSync(store.location).includes('secret')).toBe(false)
})

test('a backup opens as a store with the same sessions', async () => {
  const { store } = await rowsStore()
  const copy = await openForTest(await upkeepOf(store).backup(join(scratch(), 'copy.db')))
  expect(await copy.list()).toEqual(await store.list())
  expect(await copy.read('s')).toEqual(events(0, 6))
})
