import { appendFileSync, cpSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { openStore } from '../../src/index.ts'
import { openForTest } from '../support/backends.ts'
import { event, events } from '../support/events.ts'
import { hasPostgres, postgresLocation } from '../support/postgres/shared.ts'
import { scratch } from '../support/scratch.ts'
import { dshBackends } from './backends.ts'
import { coordinatorHost } from './coordinator-host.ts'
import { filesIn, throwAwayHome, writeLogs } from './home.ts'

const grow = (root, id, from) =>
  appendFileSync(join(root, '_no-cwd', id, 'session.jsonl'), `${JSON.stringify(events(from, from + 1)[0])}\n`)

/** The ids in a new host's first list. */
async function boot(config = undefined) {
  const host = await coordinatorHost(config)
  const ids = (await host.service.list()).map(({ id }) => id).sort()
  await host.dispose()
  return ids
}

test.each(dshBackends)('on $name, logs are imported once, and a deleted session stays away', async (backend) => {
  const { logs, said } = throwAwayHome()
  const location = await backend.location()
  await writeLogs(logs, ['a', 'b', 'c'])
  const before = filesIn(logs)
  expect(await boot({ location })).toEqual(['a', 'b', 'c'])
  expect(filesIn(logs)).toEqual(before)
  const store = await openForTest(location)
  await store.delete('a')
  const saidBefore = said()
  expect(await boot({ location })).toEqual(['b', 'c'])
  expect(said()).toBe(saidBefore)

  for (const id of ['a', 'b']) grow(logs, id, 3)
  await writeLogs(logs, ['d'])
  expect(await boot({ location })).toEqual(['b', 'c', 'd'])
  expect(said()).toContain('changed logs: 3')
  expect(await store.read('b')).toEqual(events(0, 4))
})

test('a store that was removed, or another one, gets every log; a home that was moved does not', async () => {
  const { home, logs, location } = throwAwayHome()
  await writeLogs(logs, ['a', 'b'])
  await boot()
  rmSync(location)
  expect(await boot()).toEqual(['a', 'b'])
  const store = await openStore(location)
  await store.delete('a')
  await store.close()
  expect(await boot({ location: 'rows:other.db' })).toEqual(['a', 'b'])
  const moved = join(scratch(), 'moved')
  renameSync(home, moved)
  vi.stubEnv('DSH_HOME', moved)
  expect(await boot()).toEqual(['b'])
})

test.runIf(hasPostgres)('a deleted session stays away when the URL of its PostgreSQL store is edited', async () => {
  const { logs } = throwAwayHome()
  const location = await postgresLocation()
  await writeLogs(logs, ['a', 'b'])
  await boot({ location })
  await (await openForTest(location)).delete('a')
  expect(await boot({ location: `${location}&lease_ms=9000` })).toEqual(['b'])
})

test('copies of a session folder import as one session, and the one that differs as its branch', async () => {
  const { logs, location, said } = throwAwayHome()
  await writeLogs(logs, ['a'])
  for (const name of ['a copy', 'a.bak'])
    cpSync(join(logs, '_no-cwd/a'), join(logs, '_no-cwd', name), { recursive: true })
  grow(logs, 'a', 3)
  appendFileSync(join(logs, '_no-cwd/a.bak/session.jsonl'), `${JSON.stringify(event(3, { data: 'other' }))}\n`)
  expect(await boot()).toEqual(['a', expect.stringMatching(/^a-branch-/)])
  expect(await (await openForTest(location)).read('a')).toEqual(events(0, 4))
  expect(said()).not.toContain('not imported')
})

test("the store may be stock dsh's own folder", async () => {
  const { logs } = throwAwayHome()
  await writeLogs(logs, ['a'])
  expect(await boot({ location: 'jsonl:sessions' })).toEqual(['a'])
})

test('a file that is no log is named once, and a log whose session is in use is tried again', async () => {
  const { logs, location, said } = throwAwayHome()
  await writeLogs(logs, ['a'])
  mkdirSync(join(logs, '_no-cwd/junk'))
  writeFileSync(join(logs, '_no-cwd/junk/session.jsonl'), 'junk')
  expect(await boot()).toEqual(['a'])
  const store = await openForTest(location)
  const writer = await store.open('a')
  grow(logs, 'a', 3)
  await boot()
  await writer.close()
  await boot()
  expect(await store.read('a')).toEqual(events(0, 4))
  expect(said().match(/junk\S+ was not imported/g)).toHaveLength(1)
})

test('a store that does not open says why, and is tried again by the next call', async () => {
  const { location, said } = throwAwayHome()
  writeFileSync(location, 'This is no database, though it is long enough to hold the header of one. '.repeat(20))
  const { service } = await coordinatorHost()
  await expect(service.list()).rejects.toThrow(location)
  expect(said()).toContain(location)
  rmSync(location)
  expect(await service.list()).toEqual([])
})
