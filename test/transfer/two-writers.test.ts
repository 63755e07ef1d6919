import fc from 'fast-check'
import { expect, test } from 'vitest'
import { exportSessions, importSessions, openStore, resumeSession } from '../../src/index.ts'
import { T0 } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { Agent, contents, expectDshLoads, imported, logFile, turns, zstdLog } from './logs.ts'

/** Salvages a log of these batches, and has dsh load what comes of it. */
async function salvaged(...batches) {
  const { store, result } = await imported(logFile(zstdLog('s', ...batches)))
  expect(result).toMatchObject({ outcome: 'salvaged', damage: { isWhole: true } })
  const sessions = await contents(store)
  const root = scratch()
  await exportSessions(store, `jsonl:${root}`)
  await expectDshLoads(root, sessions)
  return { store, result, sessions }
}

function pair(prepare = (agent) => agent.turn()) {
  const clock = { now: T0 }
  const first = new Agent('a', [], clock)
  const shared = prepare(first)
  return { first, second: new Agent('b', shared, clock), shared }
}

test('a second process that only opened the session leaves no branch', async () => {
  const { first, second, shared } = pair()
  expect((await salvaged(shared, second.resume(), first.turn())).sessions).toEqual({ s: first.events })
})

test('a late mark of a resume does not take the id from real work', async () => {
  const { first, second, shared } = pair()
  expect((await salvaged(shared, first.turn(), second.resume())).sessions).toEqual({ s: first.events })
})

test('false closers give way to the real tool result', async () => {
  const { first, second, shared } = pair((agent) => agent.ask())
  expect((await salvaged(shared, second.resume(), first.answer())).sessions).toEqual({ s: first.events })
})

test('closers are known by their marks: as many real events make a branch', async () => {
  const { first, second, shared } = pair((agent) => agent.ask())
  const { sessions } = await salvaged(shared, [...second.answer(), ...second.resume()], first.answer())
  expect(Object.values(sessions)).toEqual([first.events, second.events])
})

test('a replayed batch is dropped', async () => {
  const [one, two, three] = turns(3)
  expect((await salvaged(one, two, two, three, one)).sessions).toEqual({ s: [...one, ...two, ...three] })
})

test('real work on both sides gives two sessions that resume, and the latest keeps the id', async () => {
  const { first, second, shared } = pair((agent) => [...agent.title('Plan'), ...agent.turn()])
  const batches = [shared, second.resume(), second.turn(), first.ask(), second.ask(), first.answer()]
  const { store, result, sessions } = await salvaged(...batches)
  // Derived ids are stored in users' files, and so may never change.
  const branch = 's-branch-06643925b8'
  expect(sessions).toEqual({ s: first.events, [branch]: second.events })
  expect(result.sessions[1]).toMatchObject({ id: branch, branch: { of: 's', at: 12 } })
  expect(await store.stat(branch)).toMatchObject({
    header: { parentSession: 's' },
    summary: { title: 'Plan (branch)' },
  })
  expect((await resumeSession(store, 's')).recovery).toBeUndefined()
  expect((await resumeSession(store, branch)).recovery.closers).toHaveLength(3)
})

test('writers that meet at one seq are told apart by their turns', async () => {
  const { first, second, shared } = pair()
  const [start, ...rest] = first.turn()
  expect((await salvaged(shared, [start], second.resume(), rest)).sessions).toEqual({ s: first.events })
})

/** Writers load the log while it still reads, and then take turns at it. */
function simulate(count, start, moves) {
  const clock = { now: T0 }
  const agents = [new Agent('w0', [], clock)]
  const batches = [agents[0].turn()]
  const real = [...batches[0]]
  let isForked = false
  let isAmbiguous = false
  for (const [who, move] of [...start.map((move) => [0, move]), ...moves]) {
    const agent = agents[who % count]
    const log = batches.flat()
    if (!agent) {
      if (isForked) continue
      agents[who % count] = new Agent(`w${who % count}`, log, clock)
      continue
    }
    // A process writes the marks of its resume before anything else.
    const isOpening = agent !== agents[0] && !agent.hasOpened
    agent.hasOpened = true
    const batch = isOpening ? agent.resume() : agent.isInTool ? agent.answer() : move ? agent.ask() : agent.turn()
    if (batch.length === 0) continue
    const from = batch[0].seq
    const rivals = agents.filter(
      (other) => other?.events[from - 1] && other.events[from - 1] !== agent.events[from - 1],
    )
    // Nothing in a log says which of two histories a batch goes on from, if both could lead up to it.
    isAmbiguous ||= rivals.some((other) => other.events.length === from || (isOpening && other.events.length > from))
    isForked ||= from !== log.length
    batches.push(batch)
    if (!isOpening) real.push(...batch)
  }
  return { agents: agents.filter(Boolean), batches, real, isAmbiguous }
}

test('of two or three writers, no real event is lost, or doubled within a session', async () => {
  const moves = fc.array(fc.tuple(fc.nat(2), fc.boolean()), { minLength: 5, maxLength: 16, size: 'max' })
  const seen = { forked: 0, exact: 0 }
  const property = fc.asyncProperty(
    fc.integer({ min: 2, max: 3 }),
    fc.array(fc.boolean(), { maxLength: 3 }),
    moves,
    async (...input) => {
      const { agents, batches, real, isAmbiguous } = simulate(...input)
      const path = logFile(zstdLog('s', ...batches))
      const root = scratch()
      const store = await openStore(`jsonl:${root}`)
      try {
        const [{ damage, error }] = await importSessions(store, path)
        expect([error, damage?.isWhole ?? true, damage?.setAside]).toEqual([undefined, true, undefined])
        const sessions = await contents(store)
        const texts = Object.values(sessions).map((events) => events.map((event) => JSON.stringify(event)))
        const [kept, written] = [texts.flat(), batches.flat().map((event) => JSON.stringify(event))].map(
          (all) => new Set(all),
        )
        expect(real.filter((event) => !kept.has(JSON.stringify(event)))).toEqual([])
        expect([...kept.difference(written)]).toEqual([])
        for (const text of texts) expect(new Set(text).size).toBe(text.length)
        expect((await importSessions(store, path))[0].outcome).toBe('present')
        if (!isAmbiguous)
          for (const events of Object.values(sessions))
            expect(agents.map((agent) => agent.events.slice(0, events.length))).toContainEqual(events)
        await expectDshLoads(root, sessions)
        seen.forked += Number(texts.length > 1)
        seen.exact += Number(texts.length > 1 && !isAmbiguous)
      } finally {
        await store.close()
      }
    },
  )
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 40) })
  expect(seen.forked).toBeGreaterThan(10)
  expect(seen.exact).toBeGreaterThan(5)
})
