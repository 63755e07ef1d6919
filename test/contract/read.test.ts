import { describe, expect, test } from 'vitest'
import { backends, freshStore } from '../support/backends.ts'
import { events, failure, storeSession, T0, take } from '../support/events.ts'

const mixed = (from, to) => events(from, to, (seq) => ({ type: ['a', 'b', 'b', 'b', 'c/"d'][seq % 5] }))

describe.each(backends)('$name', (backend) => {
  test('a read gives the events of its range and types, while writing and after reopening', async () => {
    const { store, reopen } = await freshStore(backend)
    const log = mixed(0, 40)
    const writer = await store.create({ id: 's' })
    for (let from = 0; from < 40; from += 8) await writer.append(log.slice(from, from + 8))
    async function expectRanges(reader) {
      for (const [from, to] of [[], [0, 0], [7], [undefined, 9], [8, 16], [3, 35], [39, 99], [40], [99], [9, 4]]) {
        for (const types of [undefined, [], ['b'], ['a', 'c/"d', 'none']]) {
          const expected = log.slice(from, to).filter(({ type }) => !types || types.includes(type))
          expect(await reader.read('s', { from, to, types }), `${from} to ${to} of ${types}`).toEqual(expected)
        }
      }
    }
    await expectRanges(store)
    await store.close()
    await expectRanges(await reopen())
  })

  test('a long log comes in several pages, none empty', async () => {
    const { store } = await freshStore(backend)
    const log = events(0, 400, (seq) => ({ type: seq % 399 ? 'bulk' : 'edge', data: `${seq} `.repeat(10_000) }))
    const writer = await store.create({ id: 's' })
    for (let from = 0; from < 400; from += 20) await writer.append(log.slice(from, from + 20))
    const pages = await Array.fromAsync(store.pages('s', { from: 1 }))
    expect(pages.length).toBeGreaterThan(1)
    expect(pages).not.toContainEqual([])
    expect(pages.flat()).toEqual(log.slice(1))
    const typed = await Array.fromAsync(store.pages('s', { types: ['edge'] }))
    expect(typed).not.toContainEqual([])
    expect(typed.flat()).toEqual([log[0], log[399]])
  })

  test('a paused reader holds up no writer, and still gets every event once', async () => {
    const { store, reopen } = await freshStore(backend)
    const writer = await store.create({ id: 's' })
    await writer.append(events(0, 10_000))
    const pages = (await reopen()).pages('s')[Symbol.asyncIterator]()
    const [first] = await take(pages, 1)
    for (let seq = 10_000; seq < 10_020; seq++) await writer.append(events(seq, seq + 1))
    await writer.close()
    const read = [first, ...(await take(pages, Infinity))].flat()
    expect(read.length).toBeGreaterThanOrEqual(10_000)
    expect(read).toEqual(events(0, read.length))
  })

  test('changing what a read gave changes no other event and no later read', async () => {
    const { store } = await freshStore(backend)
    const log = events(0, 6, (seq) => ({ data: { fixed: { list: [1] }, text: `t${seq}` } }))
    await storeSession(store, { id: 's', tags: [] }, log)
    const read = await store.read('s')
    read[0].data.fixed.list.push(2)
    ;(await store.stat('s')).header.tags.push('x')
    expect(read.slice(1)).toEqual(log.slice(1))
    expect(await store.read('s')).toEqual(log)
    expect((await store.stat('s')).header.tags).toEqual([])
  })

  test('reading an unknown session fails, whatever the range', async () => {
    const { store } = await freshStore(backend)
    const notFound = failure('SESSION_NOT_FOUND', { session: 'nobody' })
    await expect(store.read('nobody', { to: 0 })).rejects.toMatchObject(notFound)
    await expect(store.read('nobody', { types: [] })).rejects.toMatchObject(notFound)
    await expect(Array.fromAsync(store.pages('nobody'))).rejects.toMatchObject(notFound)
  })

  test('stat follows the last event, even backwards in time, and its revision moves with the log', async () => {
    const { store, reopen } = await freshStore(backend)
    const writer = await store.create({ id: 's', createdAt: 5 })
    const states = []
    for (const batch of [[], events(0, 2), events(2, 3, () => ({ time: 1 })), events(3, 4, () => ({ time: 1 }))]) {
      await writer.append(batch)
      states.push(await store.stat('s'))
    }
    expect(states.map(({ eventCount }) => eventCount)).toEqual([0, 2, 3, 4])
    expect(states.map(({ updatedAt }) => updatedAt)).toEqual([5, T0 + 1, 1, 1])
    expect(new Set(states.map(({ revision }) => revision)).size).toBe(4)
    await store.read('s')
    await storeSession(store, 'other', events(0, 1))
    expect(await (await reopen()).stat('s')).toEqual(states.at(-1))
  })
})
