import { chmodSync, copyFileSync, globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { resumeSession, startSession } from '../../src/index.ts'
import { amount } from '../faults/campaign.ts'
import { hasRealData, realData } from '../support/real-data.ts'
import { scratch } from '../support/scratch.ts'
import { call, coded, expectAcceptable, numbered, opened, said, schemes, started, stored } from './support.ts'

const types = (events) => events.map((event) => event.type)

// test/faults/kill.test.ts resumes on every backend, beside a live writer and after a real kill.
test('a resume reports the closers that it stored, and the next one changes nothing', async () => {
  const { store, session } = await started()
  session.addUserMessage('go')
  session.addAssistantMessage('', { toolCalls: [call('a')] })
  await session.close()
  const before = await store.read('s')
  const resumed = await resumeSession(store, 's')
  expect(types(resumed.recovery.closers)).toEqual(['tool/result', 'step/end', 'turn/end'])
  expect(await store.read('s')).toEqual([...before, ...resumed.recovery.closers])
  await resumed.close()
  const { revision } = await store.stat('s')
  const again = await resumeSession(store, 's')
  expect(again.messages()).toEqual(resumed.messages())
  await again.close()
  expect((await store.stat('s')).revision).toBe(revision)
})

test('closers take the time of the last event, even one that resuming does not read', async () => {
  const store = await opened()
  await stored(
    store,
    { id: 's' },
    numbered([
      ['turn/start', { turn: 1 }],
      ['assistant/chunk', {}, { time: 5 }],
    ]),
  )
  expect((await resumeSession(store, 's')).recovery.closers).toMatchObject([{ seq: 2, time: 5 }])
})

test('any prefix of a valid log resumes balanced, with a history that providers accept', async () => {
  const store = await opened()
  const action = fc.tuple(fc.constantFrom('user', 'delta', 'reply', 'reply', 'answer', 'compact', 'end'), fc.nat(3))
  let count = 0
  const check = async (version, actions, cut) => {
    const id = `s${count++}`
    const session = await startSession(store, { id, version })
    session.addUserMessage('start')
    let waiting = []
    for (const [index, [kind, n]] of actions.entries()) {
      if (kind === 'compact') session.compact('summary', { keep: n })
      else if (kind === 'end') {
        session.endTurn()
        waiting = []
      } else if (waiting.length > 0) session.addToolResult(waiting.splice(n % waiting.length, 1)[0], 'ok')
      else if (kind === 'delta') session.addDelta('d')
      else if (kind === 'reply') {
        waiting = Array.from({ length: n }, (_, k) => `c${index}-${k}`)
        session.addAssistantMessage(index % 2 ? 'text' : '', { toolCalls: waiting.map(call) })
      } else session.addUserMessage('more')
    }
    await session.close()
    const events = await store.read(id)
    const prefix = events.slice(0, cut % (events.length + 1))
    await stored(store, { id: `${id}-cut`, version }, prefix)
    const resumed = await resumeSession(store, `${id}-cut`)
    for (const last of [undefined, 1, 2, 3]) expectAcceptable(resumed.messages({ last }))
    await resumed.close()
    const after = await store.read(`${id}-cut`)
    expect(after.slice(0, prefix.length)).toEqual(prefix)
    const frame = types(after).filter((type) => /^(turn|step)\//.test(type))
    expect(frame.join('')).toMatch(/^(turn\/start(step\/startstep\/end)*turn\/end)*$/)
    // The strict path accepts all that the helpers and the closers wrote.
    const replay = await startSession(store, { id: `${id}-replay`, version })
    for (const { type, data, surfaceOp, sourceEventSeqs } of after)
      replay.append(type, data, { surfaceOp, sourceEventSeqs })
    expect(replay.messages()).toEqual(resumed.messages())
    await replay.close()
  }
  const actions = fc.array(action, { maxLength: 25, size: 'max' })
  await fc.assert(fc.asyncProperty(fc.constantFrom(0, 2, 3, 4), actions, fc.nat(), check), {
    numRuns: amount(80, 2000),
  })
})

describe.each(['rows', 'jsonl'])('a hole in a %s log', (backend) => {
  const turn = (n) => [
    ['turn/start', { turn: n }],
    ['user/message', said(`ask ${n}`), { surfaceOp: 'append' }],
    ['step/start', { turn: n, step: 1 }],
    ['step/end', { turn: n, step: 1 }],
    ['turn/end', { turn: n, reason: { kind: 'completed' } }],
  ]

  /** One finished turn at seq 0 to 4, and an open one at 5 to 8. */
  async function damaged(seq, how, header = {}) {
    const path = join(scratch(), 'store')
    const first = await opened(schemes[backend] + path, backend === 'jsonl' ? { compression: 'none' } : {})
    await stored(first, { id: 's', ...header }, numbered([...turn(1), ...turn(2).slice(0, -1)]))
    await first.close()
    let contents: () => unknown
    if (backend === 'rows') {
      const run = (sql) => {
        const db = new DatabaseSync(path)
        const rows = db.prepare(sql).all()
        db.close()
        return rows
      }
      run(`${how === 'missing' ? 'DELETE FROM events' : `UPDATE events SET data = '{"torn'`} WHERE seq = ${seq}`)
      contents = () => run('SELECT * FROM events')
    } else {
      const [file] = globSync(join(path, '*/*/*.jsonl'))
      const lines = readFileSync(file, 'utf8').split('\n')
      writeFileSync(file, lines.toSpliced(seq + 1, 1, ...(how === 'missing' ? [] : ['{"torn'])).join('\n'))
      contents = () => readFileSync(file, 'utf8')
    }
    const before = contents()
    return { store: await opened(schemes[backend] + path), expectUntouched: () => expect(contents()).toEqual(before) }
  }

  test.each(['missing', 'unparsable'])('%s after the last turn/end is a torn tail, set aside', async (how) => {
    const { store } = await damaged(7, how)
    const { recovery } = await resumeSession(store, 's')
    expect(recovery.setAside).toMatchObject({ seq: 7, records: how === 'missing' ? 1 : 2 })
    expect(readFileSync(recovery.setAside.location, 'utf8')).toContain('step/end')
    expect(recovery.closers).toMatchObject([{ type: 'turn/end', seq: 7, time: 1006, data: { turn: 2 } }])
    expect(await store.read('s')).toHaveLength(8)
  })

  test.each(['missing', 'unparsable'])('%s before the last turn/end is corruption, left as it is', async (how) => {
    const { store, expectUntouched } = await damaged(2, how)
    for (const _ of ['first try', 'ownership was released']) {
      await expect(resumeSession(store, 's')).rejects.toEqual(coded('CORRUPT', { session: 's', seq: 2 }))
    }
    expectUntouched()
  })

  test('is not cut from a log of another vocabulary', async () => {
    const { store, expectUntouched } = await damaged(7, 'missing', { vocabulary: 'other' })
    await expect(resumeSession(store, 's')).rejects.toEqual(coded('UNSUPPORTED_FORMAT'))
    expectUntouched()
  })
})

test.runIf(hasRealData)('the sessions of a real schema-2 database resume, or are refused', async () => {
  const path = join(scratch(), 'copy.db')
  copyFileSync(join(realData, 'sqlite/rows-schema-2.db'), path)
  chmodSync(path, 0o600)
  const store = await opened(path)
  expect((await resumeSession(store, 'clean')).recovery).toBeUndefined()
  const open = await resumeSession(store, 'early-open-turn')
  expect(open.recovery.closers[0].data).toMatchObject({ callId: 'c1', isError: true })
  expectAcceptable(open.messages())
  const torn = await resumeSession(store, 'early-torn-tail')
  expect(torn.recovery.setAside).toMatchObject({ seq: 9, records: 2 })
  const logs = await Promise.all(['clean', 'early-open-turn', 'early-torn-tail'].map((id) => store.read(id)))
  expect(logs.map((log) => log.length)).toEqual([142, 14, 11])
  await expect(resumeSession(store, 'early-corrupt')).rejects.toEqual(coded('CORRUPT', { seq: 2 }))
  torn.addUserMessage('again')
  expect(torn.addAssistantMessage('ok').data).toEqual({ turn: 3, step: 1, content: [{ type: 'text', text: 'ok' }] })
})
