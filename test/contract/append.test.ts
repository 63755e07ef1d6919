import { describe, expect, test } from 'vitest'
import { backends, freshStore } from '../support/backends.ts'
import { event, events, failure, idsOf, storeSession, T0 } from '../support/events.ts'

describe.each(backends)('$name', (backend) => {
  test('a session that was never appended to is absent, and its id stays free', async () => {
    const { store } = await freshStore(backend)
    const writer = await store.create({ id: 'a' })
    expect(await store.stat('a')).toBeUndefined()
    expect(await store.list()).toEqual({ sessions: [] })
    await expect(store.read('a')).rejects.toMatchObject(failure('SESSION_NOT_FOUND', { session: 'a' }))
    await writer.close()
    await expect(store.open('a')).rejects.toMatchObject(failure('SESSION_NOT_FOUND'))
    await storeSession(store, 'a', events(0, 1))
    expect(idsOf(await store.list())).toEqual(['a'])
  })

  test('an empty append stores a session with no events, version 0 and the present time', async () => {
    const { store, reopen } = await freshStore(backend)
    const before = Date.now()
    await storeSession(store, 'a', [])
    const other = await reopen()
    const { header, eventCount, updatedAt } = await other.stat('a')
    expect(header).toStrictEqual({ id: 'a', version: 0, createdAt: updatedAt })
    expect(updatedAt).toSatisfy((time) => time >= before && time <= Date.now())
    expect(eventCount).toBe(0)
    expect(await other.read('a')).toEqual([])
  })

  test('a stored id cannot be created again, and opening it adds no event', async () => {
    const { store } = await freshStore(backend)
    await storeSession(store, { id: 'a', createdAt: T0, cwd: '/one' }, events(0, 3))
    await expect(store.create({ id: 'a', cwd: '/two' })).rejects.toMatchObject(failure('SESSION_EXISTS'))
    const writer = await store.open('a')
    expect(writer.header).toEqual({ id: 'a', version: 0, createdAt: T0, cwd: '/one' })
    expect([writer.nextSeq, writer.recovery]).toEqual([3, undefined])
    await writer.append(events(3, 5))
    expect(await store.read('a')).toEqual(events(0, 5))
  })

  test('appends that are not awaited land in call order', async () => {
    const { store } = await freshStore(backend)
    const writer = await store.create({ id: 'a' })
    const calls = events(0, 100).map((one) => writer.append([one]))
    expect(writer.nextSeq).toBe(100)
    await Promise.all(calls)
    expect(await store.read('a')).toEqual(events(0, 100))
  })

  test('many sessions written at once stay apart', async () => {
    const { store } = await freshStore(backend)
    const ids = Array.from({ length: 12 }, (_, index) => `s${index}`)
    const logOf = (id) => events(0, 6, () => ({ data: id }))
    await Promise.all(
      ids.map(async (id) => {
        const writer = await store.create({ id })
        for (const one of logOf(id)) await writer.append([one])
      }),
    )
    for (const id of ids) expect(await store.read(id)).toEqual(logOf(id))
  })

  test('the header, events and summary are copied when the call is made', async () => {
    const { store } = await freshStore(backend)
    const header = { id: 'a', tags: ['x'] }
    const creating = store.create(header)
    header.tags.push('y')
    const writer = await creating
    const [first, second, summary] = [events(0, 2), events(2, 4), { title: 'kept' }]
    const calls = [writer.append(first), writer.append(second, { summary })]
    for (const batch of [first, second]) batch.pop().data.text = batch[0].data.text = 'changed'
    summary.title = 'changed'
    await Promise.all(calls)
    expect(await store.read('a')).toEqual(events(0, 4))
    expect(await store.stat('a')).toMatchObject({ header: { tags: ['x'] }, summary: { title: 'kept' } })
  })

  test.each([
    ['starts early', [2, 3]],
    ['starts late', [4]],
    ['has a gap', [3, 5]],
    ['repeats a seq', [3, 3]],
  ])('a batch that %s is refused whole, and the writer goes on', async (_, seqs) => {
    const { store } = await freshStore(backend)
    const writer = await store.create({ id: 'a' })
    await writer.append(events(0, 3))
    const batch = seqs.map((seq) => event(seq, { data: 'refused' }))
    await expect(writer.append(batch)).rejects.toMatchObject(failure('SEQ_CONFLICT', { session: 'a' }))
    expect(writer.nextSeq).toBe(3)
    await writer.append(events(3, 4))
    expect(await store.read('a')).toEqual(events(0, 4))
  })

  test('a refused append takes those behind it along, and spares those before it', async () => {
    const { store } = await freshStore(backend)
    const writer = await store.create({ id: 'a' })
    const batches = [events(0, 2), [event(2), event(3, { data: Number.NaN })], events(4, 6)]
    const results = await Promise.allSettled(batches.map((batch) => writer.append(batch)))
    expect(results.map((result) => result.status)).toEqual(['fulfilled', 'rejected', 'rejected'])
    expect(writer.nextSeq).toBe(2)
    await writer.append(events(2, 6))
    expect(await store.read('a')).toEqual(events(0, 6))
  })

  test('a summary stays until it is replaced whole, with or without events', async () => {
    const { store, reopen } = await freshStore(backend)
    const writer = await store.create({ id: 'a' })
    await writer.append(events(0, 1))
    expect((await store.stat('a')).summary).toBeUndefined()
    await writer.append(events(1, 2), { summary: { title: 'one', turns: 1 } })
    await writer.append(events(2, 3))
    expect((await store.list()).sessions[0].summary).toEqual({ title: 'one', turns: 1 })
    await writer.append([], { summary: { title: 'two \0\ud83d' } })
    await store.close()
    const later = await reopen()
    await (await later.open('a')).append(events(3, 4))
    expect((await later.stat('a')).summary).toEqual({ title: 'two \0\ud83d' })
  })
})
