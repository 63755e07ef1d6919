import { setTimeout as sleep } from 'node:timers/promises'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { openStore, verify } from '../../src/index.ts'
import { backends } from '../support/backends.ts'
import { idsOf } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { isLongRun, size, tally } from './campaign.ts'
import { diceFor } from './dice.ts'
import { AS_STORED } from './kill-logs.ts'
import { bundleVictim, fillCompileCache, victims } from './kill-rig.ts'
import { works } from './kill-works.ts'
import { hasBlocks, isolateHome, kindOf } from './model-backends.ts'

/** A store lives through this many jobs, so that a kill also meets what earlier ones left. */
const JOBS_A_STORE = 25
/** The shortest that there is, since each check waits for the victim's leases to run out. */
const VICTIM_LEASE_MS = 100

const TARGETS = ['host', 'host', 'helper', 'both']

/** The quick run kills each backend in the works that it does in a way of its own. The long run takes all. */
const QUICK = {
  packed: ['append', 'sealing', 'large appends', 'repair', 'compact', 'first open'],
  rows: ['append', 'recovery'],
  'jsonl zstd': ['append', 'recovery', 'import', 'repair', 'compact'],
  'jsonl plain': ['recovery'],
  postgres: ['append', 'sealing', 'first open'],
}
const isQuick = ({ backend, work }) => QUICK[backend.name]?.includes(work)
const cases = backends
  .flatMap((backend) => works.map((work) => ({ ...work, backend })))
  .filter((one) => (hasBlocks(one.backend) || !one.needsBlocks) && (isLongRun || isQuick(one)))
const longRunKills = Math.ceil(Number(process.env.TURNKEEP_KILLS) / cases.length)

/** On a local backend a dead victim's sessions are free at once, so there is no second try. */
async function whenFree(backend, work) {
  for (let tries = 0; ; tries++) {
    try {
      return await work()
    } catch (error) {
      if (!backend.leaseMs || error.code !== 'SESSION_OWNED' || tries > 1000) throw error
      await sleep(VICTIM_LEASE_MS / 2)
    }
  }
}

/** The first to look after a kill may be a reader, which cannot put anything right. */
async function verifyReadOnly(location, mayBeMissing) {
  const store = await openStore(location, { readOnly: true }).catch((error) => {
    if (!mayBeMissing || !/no store/i.test(error.message)) throw error
  })
  return store ? (await verify(store, AS_STORED).finally(() => store.close())).problems : []
}

beforeAll(bundleVictim)

describe('a process is killed', () => {
  for (const [index, { backend, work, prepare, keeps, seals, needsNoStore, quickKills = 1 }] of cases.entries()) {
    test(`in ${work} on ${backend.name}`, async (context) => {
      const wanted = size(quickKills, longRunKills)
      const env = isolateHome()
      const input = { work, kind: kindOf(backend), seals: seals && hasBlocks(backend) }
      if (isLongRun || index === 0) await fillCompileCache(input, env)
      const { run, counts } = victims(input, env, wanted)
      const dice = diceFor(context.task.name)
      const round = { backend, folder: scratch(), whenFree: (work) => whenFree(backend, work) }
      const open = async () => {
        round.store ??= await openStore(round.location, backend.options)
      }
      const close = async () => {
        await round.store?.close()
        round.store = undefined
      }
      onTestFinished(close)

      for (let n = 0; counts.inside < wanted && n < 50 + 5 * wanted; n++) {
        const [moment, isAlone, variant] = [1000, 2, 2].map(dice.below)
        const target = dice.pick(backend.leaseMs || process.platform !== 'linux' ? ['host'] : TARGETS)
        if (needsNoStore || n % JOBS_A_STORE === 0) {
          await close()
          round.location = await backend.location()
        }
        if (!needsNoStore) {
          await open()
          for (const id of idsOf(await round.store.list())) {
            if (id !== keeps) await round.whenFree(() => round.store.delete(id))
          }
        }
        const { job, rival, check, damaged = [] } = await prepare({ ...round, variant })
        // Otherwise the store stays open here, with all that it remembers from before the kill.
        if (isAlone) await close()
        // A busy machine could let the short lease run out under a rival, so only one job in a store has one.
        const hasRival = rival !== undefined && n % JOBS_A_STORE === 1
        const options = { ...backend.options, ...(!hasRival && { leaseMs: VICTIM_LEASE_MS }) }
        const { heads, took } = await run(
          { ...job, hasRival, location: round.location, options },
          { share: moment / 1000, target },
          rival,
        )

        const problems = round.store
          ? (await verify(round.store, AS_STORED)).problems
          : await verifyReadOnly(round.location, needsNoStore && !took)
        const isExpected = ({ session, isHarmless }) =>
          (backend.tears && isHarmless) || (!took && damaged.includes(session))
        expect(problems.filter((problem) => !isExpected(problem))).toEqual([])
        await open()
        await check(round, heads, took !== undefined)
        expect((await verify(round.store, AS_STORED)).problems).toEqual([])
      }

      expect(counts.inside).toBe(wanted)
      await tally(context, {
        'kills inside the work': counts.inside,
        [`of them in ${work}`]: counts.inside,
        [`of them on ${backend.name}`]: counts.inside,
        'of them that hit the helper': counts.ofHelper,
        'kills just after the work': counts.late,
        'jobs that ended before their kill': counts.spared,
      })
    })
  }
})
