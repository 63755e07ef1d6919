// dsh's own store is the oracle: verify names a log exactly when dsh refuses it, and dsh loads what repair has mended.
import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { exportSessions, forkAtTurn, importSessions, repair, startSession, verify } from '../../src/index.ts'
import { vocabularyOf } from '../../src/vocabularies/index.ts'
import { backends, freshStore, openForTest } from '../support/backends.ts'
import { openDshStore } from '../support/dsh-store.ts'
import { event, storeSession } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { mutatedLog, richLog } from './dsh-mutations.ts'
import {
  contents,
  expectDshLoads,
  frame,
  headerLine,
  headerOf,
  lines,
  logFile,
  newStore,
  plainLog,
  put,
  putLog,
  recordsIn,
  snapshot,
  turns,
  zstdLog,
} from './logs.ts'

/** Why dsh does not list and load `s` with all these events, if it does not. Loading writes, so it gets a copy. */
async function dshRefusal(root, count, compression = undefined) {
  const copy = join(scratch(), 'root')
  cpSync(root, copy, { recursive: true })
  await using dsh = await openDshStore(copy, compression && { compression })
  try {
    await dsh.persistence.list()
    return (await dsh.persistence.load('s')).events.length < count ? 'events are missing' : undefined
  } catch (error) {
    return error.message
  }
}

test('verify agrees with dsh on mutated logs, and dsh loads each that repair has mended', async () => {
  const runs = Number(process.env.RUNS ?? 150)
  const logs = fc.sample(mutatedLog, { numRuns: runs, seed: Number(process.env.SEED ?? 14) })
  const [root, pristine] = [scratch(), scratch()]
  for (const [id, log] of logs.entries()) {
    for (const folder of [root, pristine]) putLog(folder, `${id}`, plainLog(`${id}`, log), 'session.jsonl')
  }
  const refusedIn = async (folder) => {
    await using dsh = await openDshStore(folder, { compression: 'none' })
    // Only a load stores the closers of an open turn, and reads them back. It is slower, so it is kept for those.
    const isOpen = (log) => log.findLast(({ type }) => type.startsWith('turn/'))?.type === 'turn/start'
    const load = (log, id) => dsh.persistence[isOpen(log) ? 'load' : 'inspect'](`${id}`)
    const outcomes = await Promise.allSettled(logs.map(load))
    return outcomes.flatMap(({ status }, id) => (status === 'rejected' ? [id] : []))
  }
  const idsOf = (problems) => [...new Set(problems.map(({ session }) => Number(session)))].sort((a, b) => a - b)
  const store = await openForTest(`jsonl:${root}`)
  const { problems } = await verify(store)
  expect(idsOf(problems)).toEqual(await refusedIn(pristine))
  expect(new Set(problems.map(({ kind }) => kind))).toEqual(new Set(['refused', 'unmendable']))
  expect(idsOf(problems).length).toBeLessThan(runs * 0.8)

  const { sessions, remaining } = await repair(store)
  expect(sessions.filter(({ error }) => error)).toEqual([])
  expect(sessions.length).toBeGreaterThan(runs / 8)
  const after = (await verify(store)).problems
  expect(after.filter(({ kind }) => kind !== 'unmendable')).toEqual([])
  expect(idsOf(after)).toEqual(idsOf(remaining))
  expect(await refusedIn(root)).toEqual(idsOf(remaining))
}, 120_000)

const [one, two] = turns(2)
const sound = [...one, ...two]
const changed = (log, seq, change) => log.map((each) => (each.seq === seq ? change(structuredClone(each)) : each))
const plugin = [...sound, event(22, { type: 'plugin/note' })]
const withoutId = changed(sound, 2, ({ data: { id: _, ...data }, ...rest }) => ({ ...rest, data }))
const blankCall = JSON.parse(JSON.stringify(sound).replaceAll('"a-0"', '""'))

const EVENT_FAULTS = [
  ["a plugin's type that is not ignorable", plugin, changed(plugin, 22, (each) => ({ ...each, ignorable: true }))],
  [
    'a prompt without an id',
    withoutId,
    changed(withoutId, 2, (each) => ({ ...each, data: { ...each.data, id: 'mended-message-2' } })),
  ],
  ['a call whose id is empty', blankCall, JSON.parse(JSON.stringify(sound).replaceAll('"a-0"', '"mended-call-6-0"'))],
]
const text = `${plainLog('s', sound)}`
const skippable = Buffer.from([0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 7])

test.each([
  ...EVENT_FAULTS.map(([name, log, mended]) => [name, zstdLog('s', log), 'session.jsonl.zstd', mended]),
  ['one frame for everything', frame(text), 'session.jsonl.zstd', sound],
  ['the name of another format', zstdLog('s', sound), 'session.v3.jsonl.zstd', sound],
  ['plain text under a compressed name', text, 'session.jsonl.zstd', sound],
  ['a skippable frame', Buffer.concat([zstdLog('s', sound), skippable]), 'session.jsonl.zstd', sound],
  ['zeros after its last frame', Buffer.concat([zstdLog('s', sound), Buffer.alloc(64)]), 'session.jsonl.zstd', sound],
  [
    'a frame without a last newline',
    Buffer.concat([zstdLog('s'), frame(`${lines(sound)}`.trim())]),
    'session.jsonl.zstd',
    sound,
  ],
  ['a byte order mark', `\ufeff${text}`, 'session.jsonl', sound],
  ['a blank line', text.replace('\n', '\n\n'), 'session.jsonl', sound],
  ['ranges of seqs', text.replace('"sourceEventSeqs":[7]', '"sourceEventSeqs":[[7,7]]'), 'session.jsonl', sound],
  ['no delegationDepth', plainLog('s', sound, { delegationDepth: undefined }), 'session.jsonl', sound],
  ['an unknown origin', plainLog('s', sound, { origin: 'cron' }), 'session.jsonl', sound],
])('a log with %s is mended with the smallest change, and its original is kept', async (_, bytes, name, mended) => {
  const root = scratch()
  const compression = name.endsWith('.zstd') ? 'zstd' : 'none'
  putLog(root, 's', bytes, name)
  expect(await dshRefusal(root, mended.length, compression)).toBeDefined()
  const store = await openForTest(`jsonl:${root}`)
  const { header } = await store.stat('s')
  expect((await verify(store)).problems.filter(({ kind }) => kind !== 'torn')).toMatchObject([{ kind: 'refused' }])
  const before = snapshot(root)
  await repair(store, { dryRun: true })
  expect(snapshot(root)).toEqual(before)
  const report = await repair(store)
  expect(report).toMatchObject({ sessions: [{ id: 's' }], remaining: [] })
  expect(readFileSync(report.sessions[0].original)).toEqual(Buffer.from(bytes))
  expect([await store.read('s'), (await store.stat('s')).header]).toEqual([mended, header])
  expect(await dshRefusal(root, mended.length, compression)).toBeUndefined()
  expect(await repair(store)).toEqual({ sessions: [], remaining: [] })
})

test.each([
  ['CRLF', text.replaceAll('\n', '\r\n'), 'session.jsonl', []],
  ['no last newline', text.trim(), 'session.jsonl', []],
  ['a cut line', text.slice(0, -9), 'session.jsonl', ['torn']],
  ['a cut frame', zstdLog('s', one, two).subarray(0, -30), 'session.jsonl.zstd', ['torn']],
  ['every kind of event', plainLog('s', richLog()), 'session.jsonl', []],
])('a log with %s loads in dsh, and is not called refused', async (_, bytes, name, kinds) => {
  const root = scratch()
  putLog(root, 's', bytes, name)
  expect(await dshRefusal(root, 11, name.endsWith('.zstd') ? 'zstd' : 'none')).toBeUndefined()
  expect((await verify(await openForTest(`jsonl:${root}`))).problems.map(({ kind }) => kind)).toEqual(kinds)
})

test.each([
  [
    'a retired header field',
    (root) => putLog(root, 's', frame(lines([headerLine('s', { sandboxMode: 'x' })]))),
    /sandboxMode/,
  ],
  ['a retired type', (root) => putLog(root, 's', zstdLog('s', [event(0, { type: 'mode/set' })])), /mode\/set/],
  ['a log beside the folders', (root) => put(join(root, '_no-cwd/s.jsonl'), text), /s\.jsonl/],
])('%s is named, and left as it is', async (_, harm, words) => {
  const root = scratch()
  harm(root)
  const before = snapshot(root)
  expect(await dshRefusal(root, 0)).toBeDefined()
  expect(await repair(`jsonl:${root}`)).toMatchObject({
    sessions: [],
    remaining: [{ reason: expect.stringMatching(words) }],
  })
  expect(snapshot(root)).toEqual(before)
})

test('parallel calls without ids keep their own results, also in the deltas of a later format', () => {
  const calls = ['ls', 'cat'].map((name) => ({ type: 'tool-call', id: '', name, arguments: '{}' }))
  const stream = [
    { type: 'tool-call-chunks', index: 1, id: '', args: ['{}'] },
    { type: 'chunk', chunk: { type: 'block-end', index: 0, block: calls[0] } },
  ]
  const result = {
    message: { id: 'r', role: 'tool', toolCallId: '', source: { kind: 'tool', callId: '' }, content: [] },
  }
  const header = headerOf('s', { version: 4 })
  const mender = vocabularyOf(header).loader.mender(header)
  const [reply, ...rest] = [
    event(0, { type: 'assistant/message', data: { message: { id: 'm', content: calls }, stream } }),
    ...calls.map(({ name }, at) => event(1 + at, { type: 'tool/call', data: { callId: '', name } })),
    ...[2, 1].map((seq, at) => event(3 + at, { type: 'tool/result', data: result, sourceEventSeqs: [seq] })),
  ].map((each) => mender.mend(each).data)
  const [ls, cat] = reply.message.content.map(({ id }) => id)
  expect(new Set([ls, cat, '']).size).toBe(3)
  expect(rest.map((data) => data.callId ?? data.message.toolCallId)).toEqual([ls, cat, cat, ls])
  expect([reply.stream[0].id, reply.stream[1].chunk.block.id]).toEqual([cat, ls])
})

describe.each(backends.filter(({ name }) => !name.startsWith('jsonl')))('a $name store', (backend) => {
  test("is sound with a log that dsh refuses, and has it mended only if it is dsh's store", async () => {
    const { store } = await freshStore(backend)
    const [, log, mended] = EVENT_FAULTS[2]
    await storeSession(store, headerOf('s'), log)
    await (await store.fork('s', { id: 'fork', at: 11 })).close()
    await storeSession(store, { id: 'theirs', vocabulary: 'mine' }, [event(0)])
    expect(await repair(store)).toEqual({ sessions: [], remaining: [] })
    const { problems } = await verify(store, { forDsh: true })
    expect(problems).toMatchObject(['s', 'fork'].map((session) => ({ kind: 'refused', session, seq: 8 })))
    const { sessions, remaining } = await repair(store, { forDsh: true })
    expect([recordsIn(sessions[0].original), remaining]).toEqual([log.slice(6, 9), []])
    expect(await contents(store)).toEqual({ s: mended, fork: mended.slice(0, 11), theirs: [event(0)] })
    expect((await verify(store, { forDsh: true })).problems).toEqual([])
  })
})

test.each(EVENT_FAULTS)(
  '%s is mended alike by an import for dsh and by an export, and makes no branch',
  async (_, log, mended) => {
    const path = logFile(plainLog('s', log))
    const [forDsh, ordinary, root] = [await newStore(), await newStore(), scratch()]
    const [result] = await importSessions(forDsh, path, { forDsh: true })
    expect(recordsIn(result.mended.original)).toEqual(
      log.filter((each, seq) => JSON.stringify(each) !== JSON.stringify(mended[seq])),
    )
    await importSessions(ordinary, path)
    expect(await exportSessions(ordinary, `jsonl:${root}`)).toMatchObject([
      { mended: { reasons: result.mended.reasons } },
    ])
    expect(await importSessions(forDsh, path)).toMatchObject([{ outcome: 'present' }])
    expect(await importSessions(ordinary, root)).toMatchObject([{ outcome: 'present' }])
    const [again] = await importSessions(ordinary, path, { forDsh: true })
    expect([again.outcome, again.mended, again.warning]).toEqual([
      'present',
      undefined,
      expect.stringContaining('repair'),
    ])
    expect([await contents(forDsh), await contents(ordinary)]).toEqual([{ s: mended }, { s: log }])
    await expectDshLoads(root, { s: mended })
  },
)

test("a program's own sessions in a folder, and their forks, are judged only on request", async () => {
  const store = await openForTest(`jsonl:${scratch()}`)
  const session = await startSession(store, { id: 'own' })
  session.addUserMessage('Hello')
  session.addAssistantMessage('Hello to you.')
  session.endTurn()
  await session.close()
  const { eventCount: seq } = await store.stat('own')
  await store.append('own', [{ type: 'my/event', seq, time: 1, data: {}, myField: 1 }])
  await forkAtTurn(store, 'own', { id: 'fork' })
  const before = await store.read('own')
  expect([(await verify(store)).problems, await repair(store)]).toEqual([[], { sessions: [], remaining: [] }])
  expect(await store.read('own')).toEqual(before)
  const { problems } = await verify(store, { forDsh: true })
  expect(new Set(problems.map(({ session }) => session))).toEqual(new Set(['own', 'fork']))
})
