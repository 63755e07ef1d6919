// Does one kind of work for each job that it is sent, and says when that begins, what is acknowledged, and when it ends.
import { createInterface } from 'node:readline'
import { openStore } from '../../src/open.ts'
import { events } from '../support/events.ts'
import { input, say } from '../support/scripts/parent.ts'
import { AS_STORED, BATCH, deltas, STREAMS, turnsAfter, UP_TO_TOOL } from './kill-logs.ts'

async function timed(work) {
  say('begin')
  const start = performance.now()
  await work()
  say({ took: performance.now() - start })
}

async function stream(writer, batches, width) {
  for (let n = 0; n < batches; n++) {
    const head = writer.nextSeq + BATCH
    await writer.append(deltas(writer.nextSeq, head, width), { summary: { head } })
    say({ id: writer.header.id, head })
  }
}

async function converse(session, drafts, perFlush) {
  for (const [n, { type, data }] of drafts.entries()) {
    const { seq } = session.append(type, data)
    if ((n + 1) % perFlush !== 0) continue
    await session.flush()
    say({ id: 'agent', head: seq + 1 })
  }
}

const onStore = (work) => async (job) => {
  const store = await openStore(job.location, job.options)
  await work(store, job)
  await store.close()
}

/** Each loads only the modules that it needs, since starting up is most of what a kill costs. */
const works = {
  async append() {
    const { resumeSession, startSession } = await import('../../src/session/open-session.ts')
    return onStore(async (store, { lastTurn, hasRival }) => {
      const session = await (lastTurn ? resumeSession(store, 'agent') : startSession(store, { id: 'agent' }))
      const drafts = turnsAfter(lastTurn, 3)
      await converse(session, drafts.splice(0, UP_TO_TOOL), UP_TO_TOOL)
      if (hasRival) {
        say('waiting')
        await lines.next()
      }
      const writers = await Promise.all(STREAMS.map((id) => store.create({ id })))
      await timed(() => Promise.all([converse(session, drafts, 3), ...writers.map((writer) => stream(writer, 6))]))
    })
  },

  /** Wide deltas start a seal behind the writer with its sixth batch. Narrow ones are sealed when it closes. */
  sealing: () =>
    onStore(async (store, { width }) => {
      const writer = await store.open('s')
      await stream(writer, 5, width)
      await timed(async () => {
        if (width > 0) await stream(writer, 4, width)
        await store.close()
      })
    }),

  /** On packed, each of these is sealed before it is stored. */
  'large appends': () =>
    onStore((store, { width }) => timed(async () => stream(await store.create({ id: 's' }), 2, width))),

  async recovery() {
    const { resumeSession } = await import('../../src/session/open-session.ts')
    return onStore((store) => timed(() => resumeSession(store, 's')))
  },

  async import() {
    const { importSessions } = await import('../../src/transfer/import.ts')
    return onStore((store, { source }) => timed(() => importSessions(store, source, AS_STORED)))
  },

  async repair() {
    const { repair } = await import('../../src/transfer/repair.ts')
    return onStore((store) => timed(() => repair(store, AS_STORED)))
  },

  async compact() {
    const { compact } = await import('../../src/upkeep/compact.ts')
    return onStore((store) => timed(() => compact(store)))
  },

  'first open':
    () =>
    async ({ location, options }) => {
      let store
      await timed(async () => {
        store = await openStore(location, options)
        await (await store.create({ id: 's' })).append(events(0, 3))
      })
      await store.close()
    },
}

/** Starts the helper and the threads beforehand, so that the kills fall in the work itself and not in their start. */
async function warmUp(kind, seals) {
  if (kind === 'postgres') await import('../../src/backends/postgres/postgres-engine.ts')
  else {
    const store = await openStore(`${kind === 'packed' ? '' : `${kind}:`}${process.env.HOME}/warm`)
    await store.create({ id: `warm-${process.pid}` })
    await store.close()
  }
  if (!seals) return
  const { Sealer } = await import('../../src/backends/blocks/sealer.ts')
  const sealer = new Sealer({ blocks: async () => ({ marks: [] }) })
  await sealer.sealFrom({}, {})
  sealer.close()
}

const run = await works[input.work]()
await warmUp(input.kind, input.seals)
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]()
say('ready')
for await (const line of lines) {
  await run(JSON.parse(line)).catch((error) => {
    say({ failure: error.stack, isTyped: error.name === 'TurnkeepError' })
    process.kill(process.pid, 'SIGKILL')
  })
  say('ready')
}
