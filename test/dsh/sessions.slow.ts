import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { openStore } from '../../src/index.ts'
import { endsIn, promptsIn, storedTurns, switchedMachine } from './machine.ts'
import { until, WRITE_BEHIND_MS } from './real-host.ts'

const COMPLETED = { kind: 'completed' }

test('prompt, tool call, subagent, fork, rename, export, restart and resume work', async () => {
  const machine = await switchedMachine()
  const first = await machine.web()
  await first.create('chat')
  await first.create('unused')
  expect(await first.prompt('chat', 'say: one')).toEqual(COMPLETED)
  expect(await first.prompt('chat', 'run: echo $((6 * 7))')).toEqual(COMPLETED)
  expect(JSON.stringify(await first.history('chat'))).toContain('answer: 42')
  expect(await first.prompt('chat', 'delegate: say: from below')).toEqual(COMPLETED)
  const { sessionId: fork } = await first.call('session.fork', { sessionId: 'chat' })
  expect(await first.prompt(fork, 'say: in the fork')).toEqual(COMPLETED)
  await first.call('session.rename', { sessionId: 'chat', title: 'Renamed' })
  const zip = join(machine.project, 'export.zip')
  writeFileSync(zip, await first.export('chat'))
  const before = await first.history('chat')
  await first.stop()

  expect((await machine.turnkeep('ls')).stdout).toMatch(/^chat +Renamed/m)
  const store = await machine.store()
  const children = (await store.list({ parent: 'chat' })).sessions.map(({ header }) => header)
  const child = children.find(({ origin }) => origin === 'subagent')
  expect(child).toMatchObject({ delegationDepth: 1, cwd: machine.project })
  expect(children.find(({ id }) => id === fork).seedLength).toBeGreaterThan(0)

  const copy = join(machine.project, 'copy.db')
  await machine.turnkeep('import', zip, '--store', copy)
  await using exported = await openStore(copy)
  for (const id of ['chat', child.id]) expect(await exported.read(id)).toEqual(await store.read(id))

  const second = await machine.web()
  const blank = Object.fromEntries((await second.list()).map((item) => [item.sessionId, item.blank]))
  expect(blank).toEqual({ chat: false, unused: true, [fork]: false, [child.id]: false })
  expect(await second.history('chat')).toEqual(before)
  expect(await second.prompt('chat', 'say: after the restart')).toEqual(COMPLETED)
  expect(JSON.stringify(machine.model.requests.findLast(({ tools }) => tools))).toContain('answer: one')
  expect(promptsIn(await second.history(fork)).at(-1)).toBe('say: in the fork')
  expect(endsIn(await storedTurns(store, 'chat', 4))).toEqual(Array(4).fill('completed'))
  expect(first.stderr + second.stderr).not.toContain('turnkeep:')
})

test('after kill -9 inside a tool call, the next process resumes at once', async () => {
  const machine = await switchedMachine()
  const [a, b] = await Promise.all([machine.web(), machine.web()])
  await a.create('chat')
  await machine.enterTool(a, 'chat')
  await a.stop('SIGKILL')

  expect(await b.prompt('chat', 'say: back')).toEqual(COMPLETED)
  const store = await machine.store()
  const events = await storedTurns(store, 'chat', 2)
  expect(endsIn(events)).toEqual(['interrupted', 'completed'])
  expect(events.find(({ type }) => type === 'tool/result').data.error.code).toBe('TOOL_OUTCOME_UNKNOWN')
  expect((await store.list()).sessions).toHaveLength(1)
})

test('B views and is refused during a turn of A, and its later turns go to a branch', async () => {
  const machine = await switchedMachine()
  const [a, b] = await Promise.all([machine.web(), machine.web()])
  await a.create('chat')
  await a.prompt('chat', 'say: one')
  const finish = await machine.enterTool(a, 'chat')
  await sleep(WRITE_BEHIND_MS)
  const store = await machine.store()
  const before = await store.list()

  expect(promptsIn(await b.view('chat'))).toHaveLength(2)
  await b.export('chat')
  await sleep(WRITE_BEHIND_MS)
  expect(await store.list()).toEqual(before)

  const refused = await b.prompt('chat', 'say: too early')
  expect(refused).toMatchObject({
    kind: 'error',
    error: { message: expect.stringContaining(`process ${a.child.pid}`) },
  })
  await sleep(2 * WRITE_BEHIND_MS)
  expect(await store.list()).toEqual(before)

  expect(await finish()).toEqual(COMPLETED)
  const original = await storedTurns(store, 'chat', 2)
  expect(endsIn(original)).toEqual(['completed', 'completed'])

  expect(await b.prompt('chat', 'say: from B')).toEqual(COMPLETED)
  expect(await b.prompt('chat', 'say: more from B')).toEqual(COMPLETED)
  const [branch] = (await store.list({ parent: 'chat' })).sessions
  const events = await storedTurns(store, branch.header.id, 5)
  expect(promptsIn(events)).toEqual(['say: one', 'run: touch started', 'say: from B', 'say: more from B'])
  expect(JSON.stringify(events)).toContain('say: too early')
  expect(await store.read('chat')).toEqual(original)
  expect(await a.prompt('chat', 'say: A goes on')).toEqual(COMPLETED)
  expect(promptsIn(await storedTurns(store, 'chat', 3)).at(-1)).toBe('say: A goes on')
})

test("a viewer leaves A's queued prompt alone, and a refused prompt outlasts the exit of its dsh", async () => {
  const machine = await switchedMachine()
  const [a, viewer, refused] = await Promise.all([machine.web(), machine.web(), machine.web()])
  await a.create('chat')
  const finish = await machine.enterTool(a, 'chat')
  await a.send('chat', 'say: queued')
  const store = await machine.store()
  await until('the title', async () => (await store.stat('chat')).summary?.title === 'Mock title')
  await a.export('chat')
  const before = await store.list()

  await viewer.view('chat')
  await viewer.stop()
  expect(await store.list()).toEqual(before)

  expect(await refused.prompt('chat', 'say: too early')).toMatchObject({ kind: 'error' })
  await refused.stop()
  const [branch] = (await store.list({ parent: 'chat' })).sessions
  expect(JSON.stringify(await store.read(branch.header.id))).toContain('say: too early')

  expect(await finish()).toEqual(COMPLETED)
  expect(promptsIn(await storedTurns(store, 'chat', 2))).toEqual(['run: touch started', 'say: queued'])
})

test('prompts in A, then B, then A leave two whole sessions, and lose nothing', async () => {
  const machine = await switchedMachine()
  const [a, b] = await Promise.all([machine.web(), machine.web()])
  await a.create('chat')
  await a.prompt('chat', 'say: A1')
  const store = await machine.store()
  await storedTurns(store, 'chat', 1)
  await until('the title', async () => (await store.stat('chat')).summary?.title === 'Mock title')

  expect(await b.prompt('chat', 'say: B1')).toEqual(COMPLETED)
  await storedTurns(store, 'chat', 2)
  expect(await a.prompt('chat', 'say: A2')).toEqual(COMPLETED)
  expect(await a.prompt('chat', 'say: A3')).toEqual(COMPLETED)
  const [{ header, summary }] = (await store.list({ parent: 'chat' })).sessions
  expect(summary.title).toMatch(/Mock title.*branch/i)
  expect(a.stderr).toContain(header.id)
  const listed = (await a.list()).find(({ sessionId }) => sessionId === header.id)
  expect(listed.projections.values.title).toBe(summary.title)
  await Promise.all([a.stop(), b.stop()])

  const next = await machine.web()
  expect((await next.list()).map(({ sessionId }) => sessionId).sort()).toEqual(['chat', header.id].sort())
  for (const id of ['chat', header.id]) expect(await next.prompt(id, 'say: C')).toEqual(COMPLETED)
  expect(promptsIn(await storedTurns(store, 'chat', 3))).toEqual(['say: A1', 'say: B1', 'say: C'])
  const events = await storedTurns(store, header.id, 4)
  expect(promptsIn(events)).toEqual(['say: A1', 'say: A2', 'say: A3', 'say: C'])
  expect(events.findLast(({ type }) => type === 'session/title').data.title).toBe(summary.title)
})

test('damaged sessions break neither boot nor the list', async () => {
  const machine = await switchedMachine()
  const first = await machine.web()
  for (const id of ['good', 'holed', 'headless']) {
    await first.create(id)
    await first.prompt(id, `say: ${id}`)
  }
  await first.stop()
  const database = new DatabaseSync(join(machine.home, 'turnkeep.db'))
  database.exec(`
    UPDATE headers SET header = '{' WHERE log = (SELECT log FROM logs WHERE id = 'headless');
    UPDATE blocks SET bytes = zeroblob(length(bytes)) WHERE place >> 36 = (SELECT log FROM logs WHERE id = 'holed')`)
  database.close()

  const second = await machine.web()
  expect((await second.list()).map(({ sessionId }) => sessionId).sort()).toEqual(['good', 'holed'])
  await expect(second.history('holed')).rejects.toThrow(/damaged.*turnkeep repair/)
  expect(await second.prompt('good', 'say: still here')).toEqual(COMPLETED)
})
