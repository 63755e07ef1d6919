// One of many users of a store. From one cue to the next it writes, reads, forks and deletes, and takes its turns at a
// session that all of them share. Any error but SESSION_OWNED for that session ends it.
import { deepStrictEqual as same } from 'node:assert'
import { openStore } from '../../src/open.ts'
import { event, events } from '../support/events.ts'
import { cue, input, say } from '../support/scripts/parent.ts'

const { location, options, name } = input
const BATCHES = 12
const BATCH = 16

const counts = { appends: 0, bytes: 0, turnsAtShared: [], slowestMs: 0 }
const warnings = []
process.on('warning', ({ code, message }) => code && warnings.push(message))

/** The last batch of a session is a large tool result. */
const logOf = (id, from, to) =>
  events(from, to, (seq) => ({ data: `${id} ${seq} `.padEnd(seq === BATCHES * BATCH - 1 ? 200_000 : 100, 'lorem ') }))

async function timed(call) {
  const start = performance.now()
  const result = await call
  counts.slowestMs = Math.max(counts.slowestMs, performance.now() - start)
  return result
}

async function takeTurn(store) {
  const writer = await store.open('shared').catch((error) => {
    if (error.code !== 'SESSION_OWNED') throw error
  })
  if (!writer) return
  const seq = writer.nextSeq
  await timed(writer.append([event(seq, { data: name })]))
  counts.turnsAtShared.push(seq)
  await writer.close()
}

async function live(store, id) {
  const writer = await store.create({ id })
  while (writer.nextSeq < BATCHES * BATCH) {
    const batch = logOf(id, writer.nextSeq, writer.nextSeq + BATCH)
    await timed(writer.append(batch))
    counts.appends++
    for (const { data } of batch) counts.bytes += data.length
  }
  await writer.close()
  await (await store.fork(id, { id: `${id}-fork`, at: 40 })).close()
  same(await store.read(id), logOf(id, 0, BATCHES * BATCH))
  await store.delete(id)
  same(await store.read(`${id}-fork`), logOf(id, 0, 40))
  const { sessions, unreadable } = await store.list()
  same([sessions.filter(({ damage }) => damage), unreadable], [[], undefined])
  await store.delete(`${id}-fork`)
}

say('ready')
await cue()
let isOver = false
cue().then(() => {
  isOver = true
})
// The store is opened again now and then, as by a command that comes and goes.
for (let life = 0; life === 0 || !isOver; ) {
  const store = await openStore(location, options)
  do {
    await takeTurn(store)
    await live(store, `${name}-${life++}`)
  } while (!isOver && life % 4 > 0)
  await store.close()
}
say({ ...counts, warnings })
