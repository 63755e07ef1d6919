import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { surveyLog } from '../../src/backends/jsonl/survey.ts'
import { parseLine } from '../../src/logfiles/lines.ts'
import { withLog } from '../../src/logfiles/log-file.ts'
import { packRows } from '../../src/logfiles/packed-rows.ts'
import { scratch } from '../support/scratch.ts'
import {
  appendTo,
  frame,
  frames,
  HEADER_LINE,
  lines,
  note,
  notes,
  openRoot,
  put,
  rootWith,
  storeSession,
} from './logs.ts'

const filesOf = (root) => readdirSync(root, { recursive: true }).filter((path) => statSync(join(root, path)).isFile())
const logsOf = (root) => filesOf(root).filter((path) => /session[^/]*$/.test(path))

test('logs get the names that dsh gives them, and are private', async () => {
  const { root, store } = await openRoot(scratch())
  await storeSession(store, { id: '..' }, [])
  await storeSession(store, { id: 'a/b~', version: 3, cwd: 'C:\\我\\x' }, [])
  await storeSession(store, { id: 'CON', cwd: '/' }, [])
  expect(logsOf(root).sort()).toEqual([
    '--C-~6211-x--/a~002Fb~007E/session.v3.jsonl.zstd',
    '--root--/CON/session.jsonl.zstd',
    '_no-cwd/~002E~002E/session.jsonl.zstd',
  ])
  for (const file of filesOf(root)) expect(statSync(join(root, file)).mode & 0o777).toBe(0o600)
  await expect(store.create({ id: '/'.repeat(52) })).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
})

test('headers and events that look like what dsh stores come back as they were', async () => {
  const { store } = await openRoot(scratch())
  const header = { id: 's', version: 0, createdAt: -5, cwd: '', type: 'mine', origin: 7, delegationDepth: 'deep' }
  const data = { turn: 1, step: 1, index: 0, dt: [1, 1], texts: ['a', 'b', 'c'] }
  const events = [
    { ...HEADER_LINE, ...note(0), type: 'session' },
    { type: 'text-chunks', seq: 1, time: 1, seq0: 1, time0: 1, data },
  ]
  await storeSession(store, header, events)
  expect((await store.stat('s')).header).toEqual(header)
  expect(await store.read('s')).toEqual(events)
})

test('packed rows expand to exactly their events, key order included', () => {
  const chunks = [
    (text) => ({ type: 'text-delta', index: 0, text }),
    (text) => ({ index: 0, type: 'text-delta', text }),
    (text) => ({ type: 'reasoning-delta', index: '0', text }),
    (text) => ({ type: 'tool-call-delta', index: 1, id: 'c', argumentsDelta: text }),
    (text) => ({ type: 'tool-call-delta', index: 1, id: 'c', name: 'ls', argumentsDelta: text }),
    (text) => ({ type: 'tool-call-delta', index: 1, id: 'c', name: null, argumentsDelta: text }),
  ]
  const members = fc.array(fc.tuple(fc.string({ unit: 'binary' }), fc.maxSafeInteger()), { maxLength: 6 })
  const runs = fc.array(fc.tuple(fc.constantFrom(...chunks), fc.constantFrom({}, {}, { ignorable: true }), members))
  let rows = 0
  fc.assert(
    fc.property(runs, (all) => {
      const events = all
        .flatMap(([chunk, extra, run]) =>
          run.map(([text, time]) => [{ turn: 1, step: 1, chunk: chunk(text) }, time, extra]),
        )
        .map(([data, time, extra], seq) => ({ type: 'assistant/chunk', seq, time, data, ...extra }))
      const records = [...packRows(events)]
      rows += records.filter((record) => 'seq0' in record).length
      const back = records.flatMap((record) => [...parseLine(Buffer.from(lines([record])), false).events].flat())
      expect(lines(back)).toBe(lines(events))
    }),
  )
  expect(rows).toBeGreaterThan(10)
})

test('a root keeps one compression, also when two stores start it at once', async () => {
  const root = scratch()
  const stores = await Promise.all(['none', 'zstd'].map((compression) => openRoot(root, { compression })))
  const results = await Promise.allSettled(stores.map(({ store }, n) => storeSession(store, { id: `s${n}` }, [])))
  expect(results.map((result) => result.reason?.code).sort()).toEqual(['INVALID_INPUT', undefined])
  const plain = await rootWith(lines([HEADER_LINE]), 'session.jsonl')
  await storeSession(plain.store, { id: 't' }, [])
  expect(logsOf(plain.root)).toContain('_no-cwd/t/session.jsonl')
  await expect(openRoot(plain.root, { compression: 'zstd' })).rejects.toMatchObject({ code: 'INVALID_INPUT' })
})

test('the highest format is current, and delete removes every generation', async () => {
  const { root, store, path } = await rootWith(frames(notes(0, 5)))
  for (const version of [4, 10]) {
    put(join(dirname(path), `session.v${version}.jsonl.zstd`), frame(lines([{ ...HEADER_LINE, version }, note(0)])))
  }
  expect(await store.stat('s')).toMatchObject({ header: { version: 10 }, eventCount: 1 })
  await store.delete('s')
  expect(filesOf(root).map(dirname)).toEqual(['.turnkeep/tombstones'])
})

test('a session is found by its header, once, whatever its folders are called', async () => {
  const { root, store, backend, path } = await rootWith(frames(notes(0, 2)))
  cpSync(dirname(path), `${dirname(path)}.bak`, { recursive: true })
  renameSync(join(root, '_no-cwd'), join(root, 'moved'))
  await appendTo(store, 's', [note(2)])
  expect((await store.list()).sessions).toMatchObject([{ header: { id: 's' }, eventCount: 3 }])
  expect(await store.stat('s.bak')).toBeUndefined()
  expect(await backend.upkeep.check()).toMatchObject([
    { reason: expect.stringMatching(/Move it to/) },
    { session: 's' },
  ])
  rmSync(join(root, 'moved', 's'), { recursive: true })
  expect(await (await openRoot(root)).store.read('s')).toEqual(notes(0, 2))
  renameSync(join(root, 'moved'), join(root, '_no-cwd'))
  await expect(storeSession(store, { id: 's.bak' }, [])).rejects.toMatchObject({ code: 'INVALID_INPUT' })
  expect(await store.read('s')).toEqual(notes(0, 2))
})

test.each([
  ['another program appended', ({ path }) => appendFileSync(path, frame(lines([note(2)])))],
  ['an older copy was restored', ({ path }) => put(path, frames(notes(0, 1)))],
  ['the file was swapped', ({ path }) => renameSync(put(`${path}.new`, readFileSync(path)), path)],
  ['its lock was removed', ({ root }) => rmSync(join(root, '.turnkeep'), { recursive: true })],
])('a writer stops when %s', async (_, meddle) => {
  const opened = await rootWith(frames(notes(0, 2)))
  const writer = await opened.store.open('s')
  meddle(opened)
  const before = readFileSync(opened.path)
  await expect(writer.append([note(2)])).rejects.toMatchObject({ code: 'OWNERSHIP_LOST' })
  expect(readFileSync(opened.path)).toEqual(before)
})

test('an append whose summary cannot be stored is taken back, and works afterwards', async () => {
  const { store, path } = await rootWith(frames(notes(0, 2)))
  const obstacle = join(dirname(path), 'turnkeep-summary.json')
  const writer = await store.open('s')
  mkdirSync(obstacle)
  await expect(writer.append([note(2)], { summary: { title: 'T' } })).rejects.toMatchObject({ code: 'STORAGE_FAILED' })
  expect(readFileSync(path)).toEqual(frames(notes(0, 2)))
  rmSync(obstacle, { recursive: true })
  await writer.append([note(2)], { summary: { title: 'T' } })
  expect(await store.stat('s')).toMatchObject({ eventCount: 3, summary: { title: 'T' } })
})

test('a survey reads only what was added, unless the file was rewritten', async () => {
  const path = put(join(scratch(), 'log'), lines([HEADER_LINE, ...notes(0, 5000)]))
  const first = await withLog(path, surveyLog)
  const starts = []
  const again = () =>
    withLog(path, (file) => surveyLog({ ...file, source: (start) => starts.push(start) && file.source(start) }, first))
  await again()
  expect(starts).toEqual([])
  appendFileSync(path, lines([note(5000)]))
  expect((await again()).eventCount).toBe(5001)
  expect(Math.min(...starts)).toBeGreaterThan(first.size - 5000)
  put(path, lines([HEADER_LINE, ...notes(0, 10), ...notes(11, 6000)]))
  expect(await again()).toMatchObject({ eventCount: 10, hole: { seq: 10 } })
})

test('replacing a log keeps the original, and is refused once the log has changed', async () => {
  const original = frames(notes(0, 2), notes(1, 3))
  const { store, backend, path } = await rootWith(original)
  const { revision } = await store.stat('s')
  await expect(backend.upkeep.repair.rewrite('s', revision, [notes(1, 3)])).rejects.toMatchObject({
    code: 'SEQ_CONFLICT',
  })
  expect(readFileSync(await backend.upkeep.repair.rewrite('s', revision, [notes(0, 2), notes(2, 3)]))).toEqual(original)
  await expect(backend.upkeep.repair.rewrite('s', revision, [])).rejects.toMatchObject({ code: 'OWNERSHIP_LOST' })
  function* overtaken() {
    yield notes(0, 1)
    appendFileSync(path, frame(lines([note(3)])))
  }
  const late = backend.upkeep.repair.rewrite('s', (await store.stat('s')).revision, overtaken())
  await expect(late).rejects.toMatchObject({ code: 'OWNERSHIP_LOST' })
  expect(await store.read('s')).toEqual(notes(0, 4))
})

test('a new header moves a log to where it belongs, with what was set aside', async () => {
  const { root, store, backend } = await rootWith(frames(notes(0, 3)))
  await backend.upkeep.setAside('s', 'kept', [Buffer.from('x')])
  const header = { id: 't', version: 2, createdAt: 9, cwd: '/new', vocabulary: 'mine' }
  await backend.upkeep.reheader([{ id: 's', header }])
  expect((await store.list()).sessions).toEqual([expect.objectContaining({ header })])
  expect(await store.read('t')).toEqual(notes(0, 3))
  expect(filesOf(root)).toEqual(expect.arrayContaining(['--new--/t/session.v2.jsonl.zstd', '--new--/t/set-aside/kept']))
  expect(await backend.upkeep.check()).toEqual([])
})

test('compact shrinks idle logs, spares owned ones, and a backup holds both', async () => {
  const { store, backend } = await openRoot(scratch())
  const batches = notes(0, 20).map((event) => [event])
  for (const id of ['idle', 'owned']) await storeSession(store, { id }, ...batches)
  const writer = await store.open('owned')
  const [idle, owned] = await backend.upkeep.sizes(['idle', 'owned'])
  await backend.upkeep.compact()
  expect(await backend.upkeep.sizes(['idle', 'owned'])).toEqual([expect.toSatisfy((size) => size < idle / 2), owned])
  await writer.append([note(20)])
  const target = join(scratch(), 'copy')
  expect(await backend.upkeep.backup(target)).toBe(`jsonl:${target}`)
  const copy = (await openRoot(target)).store
  expect([await copy.read('idle'), await copy.read('owned')]).toEqual([notes(0, 20), notes(0, 21)])
})
