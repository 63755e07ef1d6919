import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { expect, test } from 'vitest'
import { backup, compact, openStore } from '../../src/index.ts'
import { events, storeSession, T0 } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { isLongRun, seed, size } from './campaign.ts'
import { diceFor } from './dice.ts'

const PAGE_BYTES = 1024

/** A flip in the file's own header or schema can make it another program's file, or one that SQLite cannot query. */
const isRefusal = ({ name, code, cause }) =>
  name === 'TurnkeepError' &&
  (code === 'CORRUPT' || code === 'UNSUPPORTED_FORMAT' || cause?.code === 'ERR_SQLITE_ERROR')

const delta = (seq) => ({ type: seq % 50 ? 'delta' : 'note', data: { turn: 1, text: `word ${(seq * 7919) % 1009}` } })
/** Enough rows with long enough keys that tables and indexes have inner pages. */
const fillers = Array.from({ length: 14 }, (_, n) => `filler ${n} ${'of some length '.repeat(5)}`)
const CROWD = [0, 1, 2, 3].map((n) => `crowd ${n}`)
const IDS = ['tight', 'sealed', 'loose', 'fork', 'orphan', 'empty', 'shared', ...CROWD, ...fillers]

/** A file with every form of block, a fork, a fork of a deleted session, summaries, shared strings and a journal. */
async function sampleFile(path) {
  const store = await openStore(path)
  const header = (id, cwd = '/work') => ({ id, cwd, createdAt: T0 })
  await storeSession(store, header('tight'), events(0, 300, delta), { summary: { title: 'Tight' } })
  await storeSession(store, header('deleted'), events(0, 40, delta))
  await (await store.fork('deleted', { id: 'orphan', at: 25, createdAt: T0 })).close()
  await store.delete('deleted')
  await compact(store)
  await storeSession(store, header('sealed'), events(0, 400, delta), { summary: { title: 'Sealed' } })
  const writers = [await store.create(header('loose')), await store.fork('sealed', { ...header('fork'), at: 120 })]
  for (const writer of writers)
    for (const _ of [1, 2, 3]) await writer.append(events(writer.nextSeq, writer.nextSeq + 2))
  await storeSession(store, header('empty'))
  for (const [n, id] of fillers.entries()) {
    await storeSession(store, header(id, `/other/${n % 2}`), events(0, n), n % 2 ? { summary: { title: id } } : {})
  }
  const texts = ['some text '.repeat(900), Buffer.from(JSON.stringify(events(0, 120, delta))).toString('base64')]
  await storeSession(
    store,
    header('shared'),
    events(0, 4, (seq) => ({ data: texts[seq % 2] })),
  )
  for (const writer of writers) await writer.close()
  const crowd = await Promise.all(CROWD.map((id) => store.create(header(id))))
  for (const seq of [0, 5, 10, 15]) await Promise.all(crowd.map((writer) => writer.append(events(seq, seq + 5, delta))))
  // Closing would empty the journal.
  await backup(store, `${path}.copy`)
  await store.close()
  return readFileSync(`${path}.copy`)
}

async function listInPages(store) {
  const pages = [await store.list({ limit: 6 })]
  while (pages.at(-1).cursor && pages.length < IDS.length) {
    pages.push(await store.list({ limit: 6, cursor: pages.at(-1).cursor }))
  }
  return {
    sessions: pages.flatMap((page) => page.sessions),
    unreadable: pages.flatMap((page) => page.unreadable ?? []),
  }
}

const QUESTIONS = [
  ['list', 'all', (store) => store.list()],
  ['list', 'in pages', listInPages],
  ['list', 'by cwd', (store) => store.list({ cwd: '/work' })],
  ['list', 'by parent', (store) => store.list({ parent: 'sealed' })],
  ['read', 'a range', (store) => store.read('fork', { from: 100, to: 123 })],
  ['read', 'a type', (store) => store.read('tight', { types: ['note'] })],
  ...IDS.map((id) => ['stat', id, (store) => store.stat(id)]),
  ...IDS.slice(0, 12).map((id) => ['read', id, (store) => store.read(id)]),
]

const isMarked = (info, right) => info?.damage !== undefined && isDeepStrictEqual(info.header, right.header)

/** Whether an answer that is not the right one says so itself, for each session that differs or is left out. */
const ADMITS_DAMAGE = {
  read: () => false,
  stat: isMarked,
  list({ sessions, unreadable = [] }, right) {
    const marked = right.sessions.filter((info) => sessions.some((listed) => isMarked(listed, info)))
    const sound = sessions.filter((info) => !info.damage)
    const wanted = right.sessions.filter((info) => sound.some(({ header }) => header.id === info.header.id))
    const told = sound.length + marked.length
    return (
      isDeepStrictEqual(sound, wanted) && told === sessions.length && told + unreadable.length >= right.sessions.length
    )
  },
}

/** 'unharmed', 'reported', or what was wrong. */
async function verdictOn(path, readOnly, rightAnswers) {
  const judge = (what, error) => (isRefusal(error) ? 'reported' : `${what}: ${error.code} ${error}`)
  const store = await openStore(path, { readOnly }).catch((error) => judge('open', error))
  if (typeof store === 'string') return store
  const verdicts = await Promise.all(
    QUESTIONS.map(async ([kind, name, ask], at) => {
      try {
        const answer = await ask(store)
        if (JSON.stringify(answer) === rightAnswers[at]) return 'unharmed'
        return ADMITS_DAMAGE[kind](answer, JSON.parse(rightAnswers[at])) ? 'reported' : `${kind} ${name}: other data`
      } catch (error) {
        return judge(`${kind} ${name}`, error)
      }
    }),
  )
  await store.close()
  const wrong = verdicts.find((verdict) => verdict !== 'unharmed' && verdict !== 'reported')
  return wrong ?? (verdicts.includes('reported') ? 'reported' : 'unharmed')
}

test('a flipped bit in a packed file gives the right data or is reported', { timeout: 1_800_000 }, async () => {
  const path = join(scratch(), 'agent.db')
  const bytes = await sampleFile(path)
  writeFileSync(path, bytes)
  const clean = await openStore(path)
  const rightAnswers = await Promise.all(QUESTIONS.map(async ([, , ask]) => JSON.stringify(await ask(clean))))
  await clean.close()
  expect(JSON.parse(rightAnswers[0]).sessions).toHaveLength(IDS.length)

  const { below, pick } = diceFor('bit flips')
  const inUse = [...bytes.keys()].filter((offset) => bytes[offset] !== 0)
  // Much of a small file is empty, and the few bytes at the start of each page decide the most.
  const aims = [
    () => below(bytes.length),
    () => pick(inUse),
    () => pick(inUse),
    () => below(bytes.length / PAGE_BYTES) * PAGE_BYTES + below(24),
  ]
  const counts = { unharmed: 0, reported: 0 }
  const wrong = []
  const flips = size(150, 10_000)
  for (let flip = 0; flip < flips; flip++) {
    const [offset, bit] = [pick(aims)(), below(8)]
    const damaged = Buffer.from(bytes)
    damaged[offset] ^= 1 << bit
    for (const ending of ['-wal', '-shm']) rmSync(path + ending, { force: true })
    writeFileSync(path, damaged)
    const verdict = await verdictOn(path, flip % 2 === 0, rightAnswers)
    if (verdict in counts) counts[verdict]++
    else wrong.push(`byte ${offset}, bit ${bit}: ${verdict}`)
  }
  if (isLongRun) console.log(`bit flips: ${flips} in ${bytes.length} bytes, ${JSON.stringify(counts)}`)
  expect(wrong, `seed ${seed}`).toEqual([])
  expect(counts.reported).toBeGreaterThan(flips / 10)
})

test.each([1, 9])("a flip that gives session %i another's id leaves the other in its place in the list", async (n) => {
  const path = join(scratch(), 'agent.db')
  const store = await openStore(path)
  for (const time of [1, 5, 9])
    await storeSession(
      store,
      `session ${time}`,
      events(0, 1, () => ({ time })),
    )
  await store.close()
  const bytes = readFileSync(path)
  // The first copy of an id is that in the table of logs.
  bytes[bytes.indexOf(`session ${n}`) + 'session '.length] ^= 8
  writeFileSync(path, bytes)
  await using damaged = await openStore(path, { readOnly: true })
  const { sessions, unreadable } = await damaged.list()
  expect(sessions.map(({ updatedAt }) => updatedAt)).toEqual([9, 5, 1].filter((time) => time !== n))
  expect(unreadable).toMatchObject([{ id: `session ${n}` }])
})
