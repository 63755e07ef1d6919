import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, onTestFinished, test, vi } from 'vitest'
import { resumeSession, startSession } from '../../src/index.ts'
import { WriteBehind } from '../../src/session/write-behind.ts'
import { scratch } from '../support/scratch.ts'
import { call, coded, opened, started } from './support.ts'

/** A session whose writes fail while another connection holds the database's write lock. */
async function lockable() {
  const path = join(scratch(), 'agent.db')
  const store = await opened(`rows:${path}`, { timeoutMs: 20 })
  const session = await startSession(store, { id: 's' })
  const other = new DatabaseSync(path)
  onTestFinished(() => other.close())
  return { store, session, other }
}

test('hands events to the writer within 200 ms, in one batch', async () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const batches = []
  const behind = new WriteBehind({ append: async (events) => batches.push([...events]) })
  behind.add(['a'], 1)
  await vi.advanceTimersByTimeAsync(50)
  behind.add(['b'], 1)
  await vi.advanceTimersByTimeAsync(149)
  expect(batches).toEqual([['a', 'b']])
})

test('stores events without a flush', async () => {
  const { store, session } = await started()
  session.setTitle('t')
  await vi.waitFor(async () => expect((await store.stat('s'))?.eventCount).toBe(1), 30_000)
})

test('after failed flushes and a failed close, everything is stored once and in order', async () => {
  const { store, session, other } = await lockable()
  other.exec('BEGIN IMMEDIATE')
  const events = [session.setTitle('kept')]
  await expect(session.flush()).rejects.toEqual(coded('STORAGE_FAILED'))
  events.push(session.append('note', 1))
  await expect(session.close()).rejects.toEqual(coded('STORAGE_FAILED'))
  other.exec('ROLLBACK')
  await Promise.all([session.flush(), session.close(), session.close()])
  expect(await store.read('s')).toEqual(events)
  expect((await store.stat('s')).summary).toEqual({ title: 'kept' })
  expect(() => session.append('note', 2)).toThrow(coded('CLOSED'))
})

test('a tool does not run until its call is stored', async () => {
  const { store, session, other } = await lockable()
  session.addAssistantMessage('', { toolCalls: [call('a')] })
  const run = vi.fn(() => 'ok')
  other.exec('BEGIN IMMEDIATE')
  await expect(session.runTool('a', run)).rejects.toEqual(coded('STORAGE_FAILED'))
  expect(run).not.toHaveBeenCalled()
  other.exec('ROLLBACK')
  await session.runTool('a', run)
  expect(await store.read('s', { types: ['tool/call'] })).toHaveLength(1)
})

test('a session whose log was changed under it says so, and lets go', async () => {
  const { store, session, other } = await lockable()
  session.append('note', 0)
  await session.flush()
  other.exec("INSERT INTO events (session_id, seq, type, time, data) VALUES ('s', 1, 'note', 1, '1')")
  session.append('note', 1)
  await expect(session.flush()).rejects.toEqual(coded('OWNERSHIP_LOST'))
  expect(() => session.append('note', 2)).toThrow(coded('OWNERSHIP_LOST'))
  await expect(session.close()).rejects.toEqual(coded('OWNERSHIP_LOST'))
  expect((await resumeSession(store, 's')).append('note', 2).seq).toBe(2)
})

test('a full queue refuses events until it is flushed', async () => {
  const { store } = await started()
  const behind = new WriteBehind(await store.create({ id: 'other' }))
  const note = (seq) => [{ type: 'note', seq, time: 0, data: null }]
  behind.add(note(0), 128 * 2 ** 20)
  expect(() => behind.add(note(1), 1)).toThrow(coded('LIMIT_EXCEEDED'))
  await behind.flush()
  behind.add(note(1), 1)
  await behind.close()
  expect(await store.read('other')).toHaveLength(2)
})

test.each(['store', 'session'])('disposing of the %s stores what was queued', async (which) => {
  const made = await started({}, 'packed')
  const event = made.session.setTitle('t')
  await made[which][Symbol.asyncDispose]()
  const again = await opened(made.path)
  expect(await again.read('s')).toEqual([event])
  expect((await resumeSession(again, 's')).recovery).toBeUndefined()
})

test('closing the store reports events that it could not write', async () => {
  const { store, session, other } = await lockable()
  session.setTitle('t')
  other.exec('BEGIN IMMEDIATE')
  await expect(store.close()).rejects.toEqual(coded('STORAGE_FAILED'))
})
