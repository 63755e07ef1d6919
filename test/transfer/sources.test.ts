import { createWriteStream, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { pipeline } from 'node:stream/promises'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import yazl from 'yazl'
import { importSessions, openStore } from '../../src/index.ts'
import { backends, freshStore, openForTest } from '../support/backends.ts'
import { failure, storeSession, T0 } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { runSql } from '../support/sqlite.ts'
import {
  Agent,
  contents,
  flipped,
  frame,
  headerOf,
  imported,
  logFile,
  newStore,
  plainLog,
  put,
  putLog,
  snapshot,
  turns,
  zstdLog,
} from './logs.ts'

const events = turns(2).flat()

async function zipOf(entries, options = {}) {
  const zip = new yazl.ZipFile()
  for (const [name, bytes] of Object.entries(entries)) zip.addBuffer(Buffer.from(bytes), name, options)
  zip.end()
  const path = join(scratch(), 'export')
  await pipeline(zip.outputStream, createWriteStream(path))
  return path
}

/** Rows are `[seq, type, time, data, source_event_seqs, surface_op, ignorable]`. */
function dshDatabase(schema, rows, path = join(scratch(), 'sessions.db')) {
  const database = new DatabaseSync(path)
  database.exec(`PRAGMA application_id = ${0x44534850}; PRAGMA user_version = ${schema}; PRAGMA journal_mode = WAL;
    CREATE TABLE sessions (id, version, created_at, cwd, parent_session, seed_length, origin, delegation_depth, agent_preset);
    CREATE TABLE events (session_id, seq, type, time, data, source_event_seqs, surface_op ${schema > 14 ? ', ignorable' : ''});
    INSERT INTO sessions VALUES ('s', 0, ${T0}, '/p', 'parent', 1, 'subagent', 1, NULL)`)
  for (const row of rows) database.prepare(`INSERT INTO events VALUES ('s', ${row.map(() => '?')})`).run(...row)
  database.close()
  return path
}

test("dsh's home gives its sessions and none of its other files, and is only read", async () => {
  const home = scratch()
  putLog(join(home, 'sessions'), 's', zstdLog('s', events))
  put(join(home, 'profiles/history.jsonl'), '{}\n')
  symlinkSync(home, join(home, 'sessions/loop'))
  const before = snapshot(join(home, 'sessions/_no-cwd'))
  const { store, results } = await imported(home)
  expect(results).toMatchObject([{ id: 's', outcome: 'imported', sessions: [{ id: 's', events: 22, added: 22 }] }])
  expect((await store.stat('s')).header).toEqual(headerOf('s'))
  expect(snapshot(join(home, 'sessions/_no-cwd'))).toEqual(before)
})

test('a folder gives its logs, archives and databases, and passes over what belongs to other programs', async () => {
  const folder = scratch()
  put(join(folder, 'deep/er/chat.txt'), plainLog('renamed', events))
  put(join(folder, 'notes.txt'), 'milk\n')
  put(join(folder, 'export.zip'), readFileSync(await zipOf({ 'session.jsonl': plainLog('zipped', events) })))
  dshDatabase(14, [], join(folder, 'old.db'))
  runSql(join(folder, 'other.db'), 'CREATE TABLE t (a)')
  const rows = await openStore(`rows:${join(folder, 'rows.db')}`)
  await storeSession(rows, 'rows', events).finally(() => rows.close())
  const store = await openForTest(join(folder, 'agent.db'))
  await storeSession(store, 'own')
  const results = await importSessions(store, folder)
  expect(results.map(({ id, outcome }) => `${id} ${outcome}`)).toEqual(
    ['renamed', 'zipped', 's', 'rows'].map((id) => `${id} imported`),
  )
})

test('a gzipped log in a folder is reported, not passed over', async () => {
  const folder = scratch()
  put(join(folder, 'old.jsonl.gz'), gzipSync(plainLog('old', events)))
  const { result } = await imported(folder)
  expect(result.error.message).toMatch(/old\.jsonl\.gz .*plain or zstd/)
})

test('an import derives the title, adds no closers, and makes nothing look new', async () => {
  const agent = new Agent('a')
  const log = [...agent.title('First'), ...agent.title('Second'), ...agent.ask()]
  const { store } = await imported(logFile(plainLog('s', log)))
  expect(await store.stat('s')).toMatchObject({
    eventCount: 10,
    updatedAt: log.at(-1).time,
    summary: { title: 'Second' },
  })
})

test.each([2, 3, 4])('format %i, the newest in its folder, is stored as it came', async (version) => {
  const root = scratch()
  const stream = [{ type: 'text-chunks', time0: 1, index: 0, dt: [1, 1], texts: ['a', 'b', 'c'] }]
  const event = { type: 'assistant/message', seq: 0, time: 1, data: { stream }, sourceEventSeqs: [[1, 3], 7] }
  putLog(root, 's', zstdLog('s', events))
  putLog(root, 's', frame(plainLog('s', [event], { version, isSeeded: false })), `session.v${version}.jsonl.zstd`)
  const { store, results } = await imported(root)
  expect(results).toHaveLength(1)
  expect((await store.stat('s')).header).toEqual(headerOf('s', { version, isSeeded: false }))
  expect(await contents(store)).toEqual({ s: [{ ...event, sourceEventSeqs: [1, 2, 3, 7] }] })
})

describe('a web export', () => {
  const entries = { 'session.jsonl': plainLog('s', events), 'subagents/c/session.jsonl': plainLog('c', events) }

  test('gives the session and its subagents', async () => {
    const { store } = await imported(await zipOf({ ...entries, '__MACOSX/._session.jsonl': 'x', 'a.png': 'x' }))
    expect(await contents(store)).toEqual({ s: events, c: events })
  })

  test('with a changed entry stores none of that entry', async () => {
    const bytes = readFileSync(await zipOf(entries, { compress: false }))
    const { store, result } = await imported(logFile(flipped(bytes, bytes.indexOf('bash'), 1)))
    expect(result.error).toMatchObject(failure('CORRUPT', { message: expect.stringContaining('checksum') }))
    expect(await contents(store)).toEqual({ c: events })
  })

  test('that is cut short is named', async () => {
    const { result } = await imported(logFile(readFileSync(await zipOf(entries)).subarray(0, -30)))
    expect(result.error).toMatchObject(failure('CORRUPT', { message: expect.stringContaining('ZIP') }))
  })
})

describe("dsh's retired database", () => {
  const note = (seq, fields = {}) => ({ type: 'note', seq, time: 5, data: { a: 1 }, ...fields })
  const row = (seq, ...rest) => [seq, 'note', 5, '{"a":1}', ...rest]

  test('schema 14 gives the whole header, and leaves no file beside it', async () => {
    const path = dshDatabase(14, [row(0, null, null), row(1, '[0]', '"append"')])
    const before = snapshot(dirname(path))
    const { store } = await imported(path)
    const fields = { cwd: '/p', parentSession: 'parent', seedLength: 1, origin: 'subagent', delegationDepth: 1 }
    expect((await store.stat('s')).header).toEqual(headerOf('s', fields))
    expect(await store.read('s')).toEqual([note(0), note(1, { sourceEventSeqs: [0], surfaceOp: 'append' })])
    expect(snapshot(dirname(path))).toEqual(before)
  })

  test('schema 15 marks ignorable events', async () => {
    const { store } = await imported(dshDatabase(15, [row(0, null, null, 1), row(1, null, null, null)]))
    expect(await store.read('s')).toEqual([note(0, { ignorable: true }), note(1)])
  })

  test('schema 17 has packed rows, compressed data and varint seqs', async () => {
    const data = JSON.stringify({ turn: 1, step: 1, index: 0, dt: [1, 2], texts: ['a', 'b', 'c'] })
    const rows = [
      [0, 'text-chunks', 10, frame(data), null, null, 0],
      row(3, Buffer.from([0xac, 2, 2, 5]), null, null),
      row(4, Buffer.alloc(0), null, null),
    ]
    const { store } = await imported(dshDatabase(17, rows))
    const chunk = (seq, time, text) => ({
      type: 'assistant/chunk',
      seq,
      time,
      data: { turn: 1, step: 1, chunk: { type: 'text-delta', index: 0, text } },
    })
    expect(await store.read('s')).toEqual([
      chunk(0, 10, 'a'),
      chunk(1, 11, 'b'),
      chunk(2, 13, 'c'),
      note(3, { sourceEventSeqs: [300, 301, 298] }),
      note(4, { sourceEventSeqs: [] }),
    ])
  })

  test('a row that does not read is set aside, also when it is the last', async () => {
    const { store, result } = await imported(
      dshDatabase(14, [row(0, null, null), [1, 'note', 5, '{"lost', null, null]]),
    )
    expect(result.damage).toMatchObject({ seq: 1, isWhole: false })
    expect(readFileSync(result.damage.setAside, 'utf8')).toContain('lost')
    expect(await store.read('s')).toEqual([note(0)])
  })

  test("another schema, and dsh 0.2's database, are refused by name, also inside a folder", async () => {
    const folder = dirname(dshDatabase(19, []))
    runSql(join(folder, 'z.db'), `PRAGMA application_id = ${0x44535043}; CREATE TABLE t (a)`)
    const refusals = [/schema 19/, /not supported yet/].map((words) => ({
      error: failure('UNSUPPORTED_FORMAT', { message: expect.stringMatching(words) }),
    }))
    expect((await imported(folder)).results).toMatchObject(refusals)
    expect((await imported(['sessions.db', 'z.db'].map((name) => join(folder, name)))).results).toMatchObject(refusals)
  })
})

test.each(backends)('a $name store is a source, with its headers and summaries', async (backend) => {
  const { store: source, location } = await freshStore(backend)
  await storeSession(source, { id: 's', vocabulary: 'mine', extra: [1] }, events, { summary: { title: 'T', n: 1 } })
  const { store } = await imported(location)
  const { header, summary } = await source.stat('s')
  expect(await store.stat('s')).toMatchObject({ header, summary })
  expect(await store.read('s')).toEqual(events)
})

test('a missing or empty source is named, and the store itself is refused', async () => {
  const store = await newStore()
  const sources = [join(scratch(), 'typo'), scratch()]
  const errors = sources.map((path) => ({
    error: failure('INVALID_INPUT', { message: expect.stringContaining(path) }),
  }))
  expect(await importSessions(store, sources)).toMatchObject(errors)
  await expect(importSessions(store, store.location)).rejects.toMatchObject(failure('INVALID_INPUT'))
})
