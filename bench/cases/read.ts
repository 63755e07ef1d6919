import assert from 'node:assert'
import { execFileSync } from 'node:child_process'
import { openDshStore } from '../../test/support/dsh-store.ts'
import { openStore, resumeSession } from '../built.ts'
import { compared, median, type Row, type Setting, timed } from '../case.ts'
import { contenders, locations, replay } from '../contenders.ts'
import { liveBatches, loadCorpus } from '../corpus.ts'

const WORKS = [
  {
    work: 'Read a whole session',
    atLeast: 2.5,
    ours: async (store, { id, count }) => assert.equal((await store.read(id)).length, count),
    dsh: async (store, { id, count }) => assert.equal((await store.loadStored(id)).events.length, count),
  },
  {
    work: 'Read the last 50 events',
    atLeast: 100,
    ours: async (store, { id, count }) => assert.equal((await store.read(id, { from: count - 50 })).length, 50),
    dsh: async (store, { id, count }) => assert.equal((await store.readFrom(id, count - 50)).events.length, 50),
  },
  {
    work: 'Resume and get the messages',
    atLeast: 13,
    ours: async (store, { id }) => assert.ok((await resumeSession(store, id)).messages().length > 0),
    dsh: async (store, { id, count }) => assert.ok((await store.load(id)).events.length >= count),
  },
]

/** The corpus is let go of afterwards: it would weigh on every collection during the reads. */
async function fill(corpus, folder) {
  const sessions = loadCorpus(corpus).map(({ header, events }) => ({ header, batches: liveBatches(events) }))
  for (const name of Object.keys(locations)) await replay(await contenders[name](folder), sessions)
  return sessions.map(({ header, batches }) => ({ id: header.id, count: batches.at(-1).at(-1).seq + 1 }))
}

/** Every sample has a newly opened store. Opening is timed in a row of its own. */
export async function run({ corpus, folder, rounds }: Setting): Promise<Row[]> {
  const sessions = await fill(corpus, folder)
  const rows = []
  const openings = []
  for (const { work, atLeast, ours, dsh } of WORKS) {
    const times = { packed: [], rows: [], dsh: [] }
    for (const [turn, session] of Array(rounds).fill(sessions).flat().entries()) {
      // No ratio is taken against rows, whose reads take seconds, so it has one round.
      for (const name of turn < sessions.length ? ['packed', 'rows'] : ['packed']) {
        const start = performance.now()
        const store = await openStore(locations[name](folder))
        if (name === 'packed') openings.push(performance.now() - start)
        times[name].push(await timed(() => ours(store, session)))
        await store.close()
      }
      const theirs = await openDshStore(locations.dsh(folder))
      times.dsh.push(await timed(() => dsh(theirs.persistence, session)))
      await theirs.close()
    }
    rows.push(compared(work, 'ms', times, 'dsh', atLeast))
  }
  const first = Array.from({ length: rounds }, () => firstOpening(locations.packed(folder)))
  return [
    ...rows,
    { work: 'Open a store', unit: 'ms', figures: { packed: median(openings) } },
    { work: 'Open the first store of a process', unit: 'ms', figures: { packed: median(first) } },
  ]
}

/** With the built package, whose thread does not have to strip types as it starts. */
function firstOpening(location) {
  const script = `
    const { openStore } = await import(process.argv[1])
    const start = performance.now()
    const store = await openStore(process.argv[2])
    console.log(performance.now() - start)
    await store.close()`
  const built = new URL('../../dist/index.js', import.meta.url).href
  return Number(execFileSync(process.execPath, ['--input-type=module', '-e', script, built, location]))
}
