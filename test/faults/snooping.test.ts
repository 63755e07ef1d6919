// A process drops its POSIX locks on a file by closing any descriptor of it, as an agent's own tools do all the time.
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { openStore, verify } from '../../src/index.ts'
import { backends, pathOf } from '../support/backends.ts'
import { startChild } from '../support/child.ts'
import { events, failure, storeSession } from '../support/events.ts'
import { helpersOf, killAll } from '../support/helpers.ts'
import { scratch } from '../support/scratch.ts'
import { isLongRun, size, tally } from './campaign.ts'
import { diceFor } from './dice.ts'

const HABITS = ['reads', 'copies', 'watches']
const TARGETS = ['host', 'helper', 'both']
const localBackends = backends.filter(
  ({ name, leaseMs }) => !leaseMs && (isLongRun || ['packed', 'jsonl zstd'].includes(name)),
)

/** Gives the last head that the host had acknowledged when it ended. */
async function kill({ host, head }, target) {
  if (target !== 'host') killAll(helpersOf(host.pid))
  if (target !== 'helper') process.kill(host.pid, 'SIGKILL')
  const said = await host.rest()
  const failures = said.flatMap(({ failure }) => failure ?? [])
  if (target === 'host') expect(failures).toEqual([])
  if (target === 'helper') expect(failures).toHaveLength(1)
  for (const one of failures) expect(one).toMatch(/^TurnkeepError (STORAGE_FAILED|OWNERSHIP_LOST)$/)
  return said.findLast((line) => line.head)?.head ?? head
}

for (const backend of localBackends) {
  test.runIf(process.platform === 'linux')(
    `hosts that read, copy and watch the folder of a ${backend.name} store lose nothing when they are killed`,
    async (context) => {
      const { below } = diceFor(context.task.name)
      const rounds = size(1, 25)
      for (let round = 0; round < rounds; round++) {
        const location = await backend.location()
        /** As a command does, which comes and goes. The last connection to close deletes the WAL. */
        async function visit(work) {
          await using store = await openStore(location, backend.options)
          await work(store)
        }
        await visit((store) => Promise.all(HABITS.map((id) => storeSession(store, id, events(0, 2)))))
        const input = { location, options: backend.options, folder: dirname(pathOf(location)) }
        const hosts = HABITS.map((habit) => ({
          id: habit,
          host: startChild('../../faults/snooping-host', { ...input, id: habit, habit, copy: scratch() }),
          head: 0,
        }))
        async function advance(one, appends) {
          for (let n = 0; n < appends; n++) {
            const said = await one.host.next()
            expect(said).toHaveProperty('head')
            one.head = said.head
          }
        }
        await Promise.all(hosts.map((one) => advance(one, 3)))

        const [firstVictim, firstTarget] = [below(3), below(3)]
        for (const turn of [0, 1, 2]) {
          const victim = hosts[(firstVictim + turn) % 3]
          await visit(async (store) => {
            await expect(store.open(victim.id)).rejects.toMatchObject(failure('SESSION_OWNED'))
            await store.fork(victim.id, { id: `fork-${turn}`, at: 2 })
          })
          await advance(victim, 1 + below(20))
          const acknowledged = await kill(victim, TARGETS[(firstTarget + turn) % 3])
          await visit(async (store) => {
            const { nextSeq } = await store.open(victim.id)
            expect(nextSeq - acknowledged).toBeOneOf([0, 1, 2])
            expect(await store.read(victim.id)).toEqual(events(0, nextSeq))
          })
        }
        await visit(async (store) =>
          expect(await verify(store, { forDsh: false })).toMatchObject({ sessions: 6, problems: [] }),
        )
      }
      await tally(context, { 'kills of hosts that look at their folder, or of their helpers': 3 * rounds })
    },
  )
}
