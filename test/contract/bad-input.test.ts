import { describe, expect, test } from 'vitest'
import { backends, freshStore } from '../support/backends.ts'
import { event, events, failure, idsOf, storeSession } from '../support/events.ts'

const MiB = 1024 * 1024
const nested = (levels) => JSON.parse('['.repeat(levels) + ']'.repeat(levels))
const saying = (code, words) => failure(code, { message: expect.stringContaining(words) })

describe.each(backends)('$name', (backend) => {
  /** Each append is refused, after which the session is as it was and the writer goes on. */
  async function expectRefusals(cases) {
    const { store } = await freshStore(backend)
    const writer = await store.create({ id: 's' })
    await writer.append(events(0, 1))
    const before = await store.list()
    for (const [fields, error, options] of cases) {
      await expect(writer.append([event(1), event(2, fields)], options)).rejects.toMatchObject(error)
    }
    expect(await store.list()).toEqual(before)
    await writer.append(events(1, 3))
    expect(await store.read('s')).toEqual(events(0, 3))
  }

  test('a value that JSON would change is refused, naming the event and the path', async () => {
    const cycle = {}
    cycle.self = cycle
    const values = [Number.NaN, Infinity, 1n, new Date(0), new Map(), new Uint8Array(1), undefined, () => {}, cycle]
    const error = { ...saying('INVALID_INPUT', 'data.list[1]'), session: 's', seq: 2 }
    await expectRefusals(values.map((value) => [{ data: { list: [0, value] } }, error]))
  })

  test('a malformed event or summary is refused, naming the field', async () => {
    const malformed = {
      type: ['', 7, 'a\0b', '\ud800', undefined],
      seq: ['2', 2.5],
      time: [1.5, 2 ** 53, '1', undefined],
      data: [undefined],
      sourceEventSeqs: [[-1], 'all', null],
    }
    await expectRefusals([
      ...Object.entries(malformed).flatMap(([field, values]) =>
        values.map((value) => [{ [field]: value }, saying('INVALID_INPUT', field)]),
      ),
      [{}, saying('INVALID_INPUT', 'summary'), { summary: [] }],
      [{}, saying('INVALID_INPUT', 'title'), { summary: { title: 7 } }],
      [{}, saying('INVALID_INPUT', 'sumary'), { sumary: {} }],
    ])
  })

  test('an event or summary past a limit is refused, naming the limit', async () => {
    await expectRefusals([
      [{ data: 'x'.repeat(64 * MiB) }, saying('LIMIT_EXCEEDED', '64 MiB')],
      [{ data: nested(257) }, saying('LIMIT_EXCEEDED', '256')],
      [{ data: nested(100_000) }, saying('LIMIT_EXCEEDED', '256')],
      [{ type: '中'.repeat(171) }, saying('LIMIT_EXCEEDED', '512')],
      [{}, saying('LIMIT_EXCEEDED', '1 MiB'), { summary: { title: '中'.repeat(MiB / 2) } }],
    ])
  })

  test('what is just within the limits is stored', async () => {
    const { store, reopen } = await freshStore(backend)
    const header = { id: 's', version: 0, createdAt: 1, notes: 'h'.repeat(MiB - 100) }
    const summary = { title: 't'.repeat(MiB - 100) }
    const log = [event(0, { type: 't'.repeat(512), data: nested(256) })]
    await storeSession(store, header, log, { summary })
    await store.close()
    const later = await reopen()
    expect(await later.read('s')).toEqual(log)
    expect(await later.stat('s')).toMatchObject({ header, summary })
  })

  test('the longest id is stored, or refused as too long for the backend', async () => {
    const { store } = await freshStore(backend)
    const id = 'i'.repeat(512)
    const refusal = await storeSession(store, id, events(0, 1)).catch((error) => error.code)
    const isFileName = backend.name.startsWith('jsonl')
    expect([refusal, idsOf(await store.list())]).toEqual(isFileName ? ['LIMIT_EXCEEDED', []] : [undefined, [id]])
  })

  test('a bad id, header or option is refused by every call, and nothing changes', async () => {
    const { store } = await freshStore(backend)
    await storeSession(store, 'a', events(0, 1))
    const before = await store.list()
    const expectCode = (call, code = 'INVALID_INPUT') => expect(call).rejects.toMatchObject(failure(code))
    for (const id of ['', 'a\0b', 'a\ud800', 7, undefined, 'i'.repeat(513)]) {
      const code = id?.length > 512 ? 'LIMIT_EXCEEDED' : 'INVALID_INPUT'
      for (const method of ['open', 'read', 'stat', 'delete']) await expectCode(store[method](id), code)
      await expectCode(store.create({ id }), code)
      await expectCode(store.fork('a', { id }), code)
    }
    for (const fields of [{ version: -1 }, { createdAt: 0.5 }, { cwd: 7 }, { parentSession: '' }, { at: new Date() }]) {
      await expectCode(store.create({ id: 'b', ...fields }))
    }
    await expectCode(store.create({ id: 'b', notes: 'x'.repeat(MiB) }), 'LIMIT_EXCEEDED')
    await expectCode(store.create('b'))
    for (const options of [{ from: -1 }, { to: 0.5 }, { types: 'note' }, { form: 1 }, null]) {
      await expectCode(store.read('a', options))
      await expectCode(Array.fromAsync(store.pages('a', options)))
      await expectCode(Array.fromAsync(store.follow('a', options)))
    }
    for (const options of [{ limit: 0 }, { cursor: 'nonsense' }, { cwd: 7 }, { parent: '' }, { limt: 1 }]) {
      await expectCode(store.list(options))
    }
    expect(await store.list()).toEqual(before)
  })
})
