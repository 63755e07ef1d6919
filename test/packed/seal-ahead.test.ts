import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { unbundle } from '../../src/codec/bundle.ts'
import { Form, unwrap } from '../../src/codec/envelope.ts'
import { verify } from '../../src/index.ts'
import { backendOf } from '../support/backend-of.ts'
import { openForTest } from '../support/backends.ts'
import { events, storeSession } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { otherProgram, runSql } from '../support/sqlite.ts'

const FILE = 'a line of a file\n'.repeat(1000)
/** Lone events of about 5 kB, with arrays for the columns. Every tenth has the same long string. */
const large = (from, to) =>
  events(from, to, (seq) => ({
    data: {
      text: seq % 10 === 0 ? FILE : `${seq} `.padEnd(5000, 'words '),
      seqs: [seq, seq + 1],
      tags: ['a', `${seq}`],
    },
  }))

async function opened() {
  const path = join(scratch(), 'agent.db')
  const store = await openForTest(path)
  const { engine } = backendOf(store)
  const forms = async (id) =>
    unbundle(await engine.blocks((await engine.find(id))[0].log, 0, Infinity)).map(({ bytes }) => unwrap(bytes).form)
  const strings = () => otherProgram(path).prepare('SELECT key FROM strings').all().length
  return { store, engine, forms, strings }
}

test('large appends are stored sealed, and share their strings with later ones and with forks', async () => {
  const { store, engine, forms, strings } = await opened()
  const swap = vi.spyOn(engine, 'swap')
  const writer = await store.create({ id: 's' })
  await writer.append(large(0, 400))
  await writer.append(large(400, 500))
  expect([new Set(await forms('s')), swap.mock.calls.length]).toEqual([new Set([Form.sealed]), 0])
  await writer.append(large(500, 511))
  await writer.close()
  const fork = await store.fork('s', { id: 'fork', at: 450 })
  await fork.append(large(450, 550))
  await fork.close()
  expect([await store.read('s'), await store.read('fork'), strings()]).toEqual([large(0, 511), large(0, 550), 1])
  expect((await verify(store)).problems).toEqual([])
  for (const id of ['s', 'fork']) await store.delete(id)
  expect(strings()).toBe(0)
})

test('logs that begin at once, large and small, get keys of their own and share nothing', async () => {
  const { store, engine, strings } = await opened()
  const logs = { a: large(0, 30), b: events(0, 2), c: large(0, 30), d: events(0, 3) }
  await Promise.all(Object.entries(logs).map(([id, log]) => storeSession(store, id, log)))
  for (const [id, log] of Object.entries(logs)) expect(await store.read(id)).toEqual(log)
  expect(strings()).toBe(2)
  const highest = Math.max(...(await engine.logs()).map(({ log }) => log))
  for (const id of Object.keys(logs)) await store.delete(id)
  await storeSession(store, 'a', logs.a)
  expect((await engine.find('a'))[0].log).toBe(highest + 1)
})

test('a large append behind loose blocks is sealed along with them', async () => {
  const { store, forms } = await opened()
  const writer = await store.create({ id: 's' })
  for (const batch of [large(0, 3), large(3, 100)]) await writer.append(batch)
  await writer.close()
  expect([await forms('s'), await store.read('s')]).toEqual([[Form.sealed], large(0, 100)])
})

test('a read across many large blocks gives any range and type, and stops at the one that is damaged', async () => {
  const { store } = await opened()
  const log = large(0, 900).map((event) => (event.seq === 700 ? { ...event, type: 'rare' } : event))
  await storeSession(store, 's', log)
  expect(await store.read('s', { from: 150, to: 777 })).toEqual(log.slice(150, 777))
  expect(await store.read('s', { types: ['rare'] })).toEqual([log[700]])
  const { seq } = otherProgram(store.location).prepare('SELECT max(place) & 0xffff AS seq FROM blocks').get()
  runSql(store.location, 'UPDATE blocks SET bytes = zeroblob(9) WHERE place = (SELECT max(place) FROM blocks)')
  const read = []
  const reading = async () => {
    for await (const page of store.pages('s')) read.push(...page)
  }
  await expect(reading()).rejects.toMatchObject({ code: 'CORRUPT', seq })
  expect(read).toEqual(log.slice(0, seq))
})
