import { describe, expect, test } from 'vitest'
import { openStore } from '../../src/index.ts'
import { backends, freshStore } from '../support/backends.ts'
import { events, failure, idsOf, storeSession } from '../support/events.ts'

const changes = (store) => [
  () => store.create({ id: 'b' }),
  () => store.open('a'),
  () => store.fork('a', { id: 'b' }),
  () => store.delete('a'),
]

describe.each(backends)('$name', (backend) => {
  test('delete removes one session, and its id then starts afresh', async () => {
    const { store } = await freshStore(backend)
    const log = events(0, 5, () => ({ more: 1 }))
    await storeSession(store, { id: 'a', createdAt: 1, more: 1 }, log, { summary: { title: 'Old' } })
    await storeSession(store, 'ab', log)
    await store.delete('a')
    expect(await store.stat('a')).toBeUndefined()
    expect(idsOf(await store.list())).toEqual(['ab'])
    await expect(store.read('a')).rejects.toMatchObject(failure('SESSION_NOT_FOUND'))
    await expect(store.delete('a')).rejects.toMatchObject(failure('SESSION_NOT_FOUND'))
    await storeSession(store, { id: 'a', createdAt: 1 }, events(0, 2))
    const { header, summary } = await store.stat('a')
    expect([header, summary]).toEqual([{ id: 'a', version: 0, createdAt: 1 }, undefined])
    expect(await store.read('a')).toEqual(events(0, 2))
    expect(await store.read('ab')).toEqual(log)
  })

  test('a read-only store reads what is written beside it, and refuses every change', async () => {
    const { store, reopen } = await freshStore(backend)
    await storeSession(store, 'a', events(0, 2))
    await store.close()
    const reader = await reopen({ readOnly: true })
    for (const change of changes(reader)) await expect(change()).rejects.toMatchObject(failure('READ_ONLY'))
    expect(await reader.read('a')).toEqual(events(0, 2))
    await (await (await reopen()).open('a')).append(events(2, 3))
    expect(await reader.read('a')).toEqual(events(0, 3))
    expect(idsOf(await reader.list())).toEqual(['a'])
  })

  test('opening read-only creates no store', async () => {
    const location = await backend.location()
    for (const _attempt of [1, 2]) {
      const opening = openStore(location, { ...backend.options, readOnly: true })
      await expect(opening).rejects.toMatchObject(failure('STORAGE_FAILED'))
    }
  })

  test('closing a writer stores what is under way, and refuses what comes later', async () => {
    const { store } = await freshStore(backend)
    const writer = await store.create({ id: 'a' })
    const calls = [writer.append(events(0, 1)), writer.append(events(1, 2))]
    await Promise.all([writer.close(), writer[Symbol.asyncDispose]()])
    expect(await store.read('a')).toEqual(events(0, 2))
    await Promise.all(calls)
    await expect(writer.append(events(2, 3))).rejects.toMatchObject(failure('CLOSED'))
  })

  test('closing a store closes its writers, and refuses every later call', async () => {
    const { store, reopen } = await freshStore(backend)
    const writer = await store.create({ id: 'a' })
    await Promise.all([writer.append(events(0, 2)), store[Symbol.asyncDispose](), store.close()])
    for (const call of [
      ...changes(store),
      () => writer.append(events(2, 3)),
      () => store.read('a'),
      () => store.stat('a'),
      () => store.list(),
      () => Array.fromAsync(store.pages('a')),
      () => Array.fromAsync(store.follow('a')),
    ]) {
      await expect(call()).rejects.toMatchObject(failure('CLOSED'))
    }
    expect((await (await reopen()).open('a')).nextSeq).toBe(2)
  })
})
