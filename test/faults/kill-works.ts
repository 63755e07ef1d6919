// For each kind of work: what a victim finds, and what must hold wherever it is killed.
import { ok, rejects, deepStrictEqual as same } from 'node:assert'
import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { compact, importSessions, openStore, repair, resumeSession } from '../../src/index.ts'
import { idDigest } from '../../src/system/id-digest.ts'
import { frame, HEADER_LINE, lines, put } from '../jsonl/logs.ts'
import { expectAcceptable } from '../session/support.ts'
import { backendOf } from '../support/backend-of.ts'
import { pathOf } from '../support/backends.ts'
import { event, events, idsOf, storeSession, T0 } from '../support/events.ts'
import { runSql } from '../support/sqlite.ts'
import { AS_STORED, BATCH, deltas, STREAMS, turnsAfter, UP_TO_TOOL } from './kill-logs.ts'
import { hasBlocks, inSchema, kindOf } from './model-backends.ts'
import { closerTypes } from './model-turns.ts'

const logOf = async (store, id) => ((await store.stat(id)) ? store.read(id) : [])
const isZstd = (backend) => backend.options.compression === 'zstd'
const untimed = ({ type, data }) => ({ type, data })

/** By their logs alone, since the id of a branch is derived. */
async function allLogs(store) {
  const ids = idsOf(await store.list()).sort()
  return Promise.all(ids.map((id) => store.read(id)))
}

async function storeBatches(store, id, batches) {
  const writer = await store.create({ id })
  for (const batch of batches) await writer.append(batch)
  await writer.close()
}

function appendToLog({ backend, location }, id, bytes) {
  appendFileSync(join(pathOf(location), '_no-cwd', id, isZstd(backend) ? 'session.jsonl.zstd' : 'session.jsonl'), bytes)
}

const asStored = (backend, text) => (isZstd(backend) ? frame(text) : Buffer.from(text))

async function checkSetAside(store, bytes) {
  const files = await backendOf(store).upkeep.aside.files()
  ok(
    files.some((path) => !path.endsWith('.tmp') && readFileSync(path).includes(bytes)),
    'what left the log should be set aside',
  )
}

function throwFirst(results) {
  for (const { error } of results) if (error) throw error
}

/** A stream holds all that was acknowledged and at most one batch more, and its next writer carries on from there. */
async function checkStream({ store, backend, whenFree }, id, acknowledged, expected) {
  const writer = await whenFree(() =>
    store.open(id).catch((error) => {
      if (error.code === 'SESSION_NOT_FOUND' && acknowledged === 0) return store.create({ id })
      throw error
    }),
  )
  const head = writer.nextSeq
  const stated = (await store.stat(id))?.summary?.head ?? 0
  ok(head >= acknowledged && head <= acknowledged + BATCH, `${acknowledged} were acknowledged, and ${head} are stored`)
  ok(stated >= acknowledged && stated <= head, `the summary is that of head ${stated}`)
  if (!backend.tears) same([head % BATCH, stated], [0, head])
  await writer.append([event(head)])
  await writer.close()
  same(await store.read(id), [...expected(head), event(head)])
}

/** Resumes twice: the first closes the turn that the log leaves open, and the second finds nothing to do. */
async function resumeTwice({ store, whenFree }, id) {
  const first = await whenFree(() => resumeSession(store, id))
  expectAcceptable(first.messages())
  await first.close()
  const log = await store.read(id)
  const again = await resumeSession(store, id)
  await again.close()
  same([again.recovery, (await store.stat(id)).eventCount], [undefined, log.length])
  return { log, closers: first.recovery?.closers ?? [] }
}

/** Four streams, and an agent whose one session is killed again and again. */
async function append({ store, location }) {
  const before = await logOf(store, 'agent')
  const lastTurn = before.findLast(({ type }) => type === 'turn/start')?.data.turn ?? 0
  /** While the agent is inside a tool call, this process can read, cannot resume, and closes nothing. */
  async function rival() {
    await using other = await openStore(location)
    await rejects(resumeSession(other, 'agent'), { code: 'SESSION_OWNED' })
    const added = await other.read('agent', { from: before.length })
    same(added.map(untimed), turnsAfter(lastTurn, 1).slice(0, UP_TO_TOOL).map(untimed))
  }
  async function check(round, heads) {
    for (const id of STREAMS) await checkStream(round, id, heads[id] ?? 0, (head) => deltas(0, head))
    const { log, closers } = await resumeTwice(round, 'agent')
    const survived = log.slice(0, log.length - closers.length)
    ok(survived.length >= heads.agent, 'the agent lost acknowledged events')
    same(survived.slice(0, before.length), before)
    const added = survived.slice(before.length).map(untimed)
    same(added, turnsAfter(lastTurn, 3).slice(0, added.length).map(untimed))
    same(
      closers.map(({ type }) => type),
      closerTypes(survived),
    )
  }
  return { job: { lastTurn }, rival, check }
}

/** The log ends in a partly filled block, which the seal replaces too. */
async function sealing({ store, variant }) {
  const [head, width] = [8 * BATCH, variant ? 0 : 2700]
  await storeSession(store, 's', deltas(0, head), { summary: { head } })
  const check = (round, heads) =>
    checkStream(round, 's', heads.s, (to) => [...deltas(0, head), ...deltas(head, to, width)])
  return { job: { width }, check }
}

/** Each batch fills a block, and has strings to share. */
function largeAppends() {
  const width = 8000
  return {
    job: { width },
    check: (round, heads) => checkStream(round, 's', heads.s ?? 0, (to) => deltas(0, to, width)),
  }
}

/** A turn is open inside a tool call. Where a log can tear, it has. */
async function recovery(round) {
  const { store, backend, location, variant } = round
  const open = turnsAfter(0, 1)
    .slice(0, UP_TO_TOOL)
    .map((fields, seq) => event(seq, fields))
  let torn = hasBlocks(backend) ? undefined : '{"type":"tool/result","seq":5,"data":"torn'
  // On zstd, a good record that shares its frame with the tear makes the resume rewrite the log.
  const sharesFrame = kindOf(backend) === 'jsonl' && variant
  await storeSession(store, 's', sharesFrame ? open.slice(0, -1) : open)
  if (kindOf(backend) === 'rows') {
    runSql(location, `INSERT INTO events (session_id, seq, type, time, data) VALUES ('s', 5, 'note', 1, '{"torn')`)
    torn = 'torn'
  } else if (torn) {
    torn = sharesFrame ? asStored(backend, lines(open.slice(-1)) + torn) : asStored(backend, torn).subarray(0, -6)
    appendToLog(round, 's', torn)
    torn = torn.subarray(-12)
  }
  async function check(round) {
    const { log } = await resumeTwice(round, 's')
    same(log.slice(0, open.length), open)
    same(
      log.slice(open.length).map(({ type }) => type),
      closerTypes(open),
    )
    if (torn) await checkSetAside(round.store, torn)
  }
  return { check, damaged: torn ? ['s'] : [] }
}

const rival = events(6, 9, (seq) => ({ time: T0, data: { text: `rival ${seq}` } }))
const rivalLog = [...events(0, 6), ...rival]

/** A plain log, one that two writers forked, and one with a hole. */
async function importing({ folder }) {
  const source = join(folder, 'source')
  const logs = { a: deltas(0, 600), b: [...events(0, 10), ...rival], c: [...events(0, 10), ...events(15, 20)] }
  for (const [id, log] of Object.entries(logs)) {
    put(join(source, '_no-cwd', id, 'session.jsonl'), lines([{ ...HEADER_LINE, id }, ...log]))
  }
  const expected = [logs.a, events(0, 10), rivalLog, events(0, 10)]
  async function check({ store, whenFree }) {
    for (const [n, log] of (await allLogs(store)).entries()) same(log, expected[n].slice(0, log.length))
    await whenFree(async () => throwFirst(await importSessions(store, source, AS_STORED)))
    same(await allLogs(store), expected)
    await checkSetAside(store, lines(events(15, 20)))
  }
  return { job: { source }, check }
}

/** Session `a` is sound, and `b` has lost events 10 to 14. On jsonl, a second writer has also forked `c`. */
async function repairing(round) {
  const { store, backend, location } = round
  const kind = kindOf(backend)
  await storeSession(store, 'a', events(0, 5))
  await storeBatches(store, 'b', kind === 'jsonl' ? [events(0, 10)] : [events(0, 10), events(10, 15), events(15, 20)])
  const expected = [events(0, 5), events(0, 10)]
  const ofB = "(SELECT log FROM logs WHERE id = 'b')"
  if (kind === 'packed') runSql(location, `UPDATE blocks SET bytes = zeroblob(9) WHERE place = (${ofB} << 36) + 10`)
  if (kind === 'postgres')
    await inSchema(location, `UPDATE loose_blocks SET bytes = 'x' WHERE log = ${ofB} AND start = 10`)
  if (kind === 'rows') runSql(location, "DELETE FROM events WHERE session_id = 'b' AND seq BETWEEN 10 AND 14")
  if (kind === 'jsonl') {
    await storeSession(store, 'c', events(0, 10))
    appendToLog(round, 'b', asStored(backend, lines(events(15, 20))))
    appendToLog(round, 'c', asStored(backend, lines(rival)))
    expected.push(events(0, 10), rivalLog)
  }
  async function check({ store, whenFree }) {
    same(await store.read('b', { to: 10 }), events(0, 10))
    await whenFree(async () => throwFirst((await repair(store, AS_STORED)).sessions))
    same(await allLogs(store), expected)
    for (const { data } of events(15, 20)) await checkSetAside(store, data.text)
  }
  // Just after the swap, the damaged log has the id of its copy, until this repair or the next drops it.
  return { check, damaged: ['b', 'c', `turnkeep-repair-${idDigest('b')}`] }
}

/** A log of many small batches, and a fork that ends inside a block of its deleted parent and shares its strings. */
async function compacting({ store }) {
  await storeBatches(
    store,
    'a',
    [0, 1, 2, 3].map((n) => deltas(n * BATCH, (n + 1) * BATCH)),
  )
  await storeSession(store, 'parent', deltas(0, 80, 1200))
  const fork = await store.fork('parent', { id: 'b', at: 60 })
  await fork.append(deltas(60, 90, 1200))
  await fork.close()
  await store.delete('parent')
  const expected = [deltas(0, 4 * BATCH), deltas(0, 90, 1200)]
  async function check({ store }) {
    same(await allLogs(store), expected)
    await compact(store)
    same(await allLogs(store), expected)
  }
  return { check }
}

/** Its first append is whole or absent, on every backend. */
function firstOpen() {
  async function check({ store, whenFree }, _heads, isOver) {
    await whenFree(() =>
      backendOf(store)
        .claim('s')
        .then((claim) => claim.release()),
    )
    if (!isOver && !(await store.stat('s'))) await storeSession(store, 's', events(0, 3))
    await storeSession(store, 't', events(0, 1))
    same(await allLogs(store), [events(0, 3), events(0, 1)])
  }
  return { check }
}

/**
 * `prepare` gives the victim's `job`, the `check` that follows it, the sessions that start out `damaged`, and what a
 * `rival` tries while the victim lives. `quickKills` is for `npm test`.
 * With `seals`, the work needs the sealing thread on a backend of blocks.
 */
export const works = [
  { work: 'append', prepare: append, keeps: 'agent', quickKills: 2 },
  { work: 'sealing', prepare: sealing, seals: true, needsBlocks: true },
  { work: 'large appends', prepare: largeAppends, seals: true, needsBlocks: true },
  { work: 'recovery', prepare: recovery },
  { work: 'import', prepare: importing, seals: true },
  { work: 'repair', prepare: repairing },
  { work: 'compact', prepare: compacting, seals: true },
  { work: 'first open', prepare: firstOpen, needsNoStore: true },
]
