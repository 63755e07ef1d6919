import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { exportSessions } from '../../src/index.ts'
import { backends, freshStore, openForTest } from '../support/backends.ts'
import { event, failure, storeSession } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { contents, expectDshLoads, newStore, turns } from './logs.ts'

const events = turns(2).flat()

async function everything(store) {
  const { sessions } = await store.list()
  return [sessions.map(({ revision: _, ...info }) => info), await contents(store)]
}

test('a copy through every backend and back gives equal events, headers and summaries', async () => {
  const first = await newStore()
  const odd = event(0, {
    data: JSON.parse('{"z":"\\u0000\\ud83d\\u2028","__proto__":1}'),
    sourceEventSeqs: [],
    mine: null,
  })
  await storeSession(first, { id: '../a/b', cwd: 'C:\\work', vocabulary: 'mine', extra: {} }, [odd], {
    summary: { n: 1 },
  })
  await storeSession(first, { id: 'empty', version: 4 })
  await storeSession(first, 's', events)
  await (await first.fork('s', { id: 'fork', at: 11 })).close()
  let source = first
  for (const backend of [...backends.slice(1), backends[0]]) {
    const { store } = await freshStore(backend)
    await exportSessions(source, store)
    expect(await everything(store), backend.name).toEqual(await everything(first))
    source = store
  }
  expect(JSON.stringify((await source.read('../a/b'))[0].data)).toBe(JSON.stringify(odd.data))
})

test('dsh loads an export, and a second export extends it', async () => {
  const store = await newStore()
  const root = scratch()
  await storeSession(store, { id: 's', cwd: process.cwd() }, events.slice(0, 11))
  expect(await exportSessions(store, `jsonl:${root}`)).toEqual([
    expect.not.objectContaining({ warning: expect.anything() }),
  ])
  await (await store.open('s')).append(events.slice(11))
  expect(await exportSessions(store, `jsonl:${root}`)).toMatchObject([{ outcome: 'extended' }])
  await expectDshLoads(root, { s: events })
})

test.each([
  ['a cwd of another system', { cwd: process.platform === 'win32' ? 'work' : 'C:\\work' }, events, /cwd/],
  ['an unknown type', {}, [event(0)], /type "note"/],
  ['an unknown field', {}, [{ ...events[0], mine: 1 }], /field "mine"/],
])('a session with %s is exported with a warning, and dsh does refuse it', async (_, fields, log, words) => {
  const store = await newStore()
  const root = scratch()
  await storeSession(store, { id: 's', ...fields }, log)
  expect(await exportSessions(store, `jsonl:${root}`)).toMatchObject([
    { outcome: 'imported', warning: expect.stringMatching(words) },
  ])
  await expect(expectDshLoads(root, { s: [] })).rejects.not.toMatchObject({ name: 'AssertionError' })
  expect((await exportSessions(store, ':memory:'))[0]).not.toHaveProperty('warning')
})

test("a session keeps its format, under that format's file name", async () => {
  const store = await newStore()
  const root = scratch()
  await storeSession(store, { id: 's', version: 3, isSeeded: false, delegationDepth: 0 }, events)
  await exportSessions(store, `jsonl:${root}`)
  expect(readdirSync(join(root, '_no-cwd/s'))).toEqual(['session.v3.jsonl.zstd'])
})

test('ids choose sessions, and one that cannot go does not stop the others', async () => {
  const store = await newStore()
  const long = '长'.repeat(100)
  for (const id of ['a', 'b', long]) await storeSession(store, id, events)
  const target = await openForTest(`jsonl:${scratch()}`)
  const results = await exportSessions(store, target, { ids: ['gone', long, 'b'] })
  expect(results).toMatchObject([
    { error: failure('SESSION_NOT_FOUND') },
    { error: failure('LIMIT_EXCEEDED') },
    { outcome: 'imported' },
  ])
  expect(await contents(target)).toEqual({ b: events })
  await expect(exportSessions(store, store.location)).rejects.toMatchObject(failure('INVALID_INPUT'))
})
