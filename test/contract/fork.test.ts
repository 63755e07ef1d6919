import { describe, expect, test } from 'vitest'
import { backends, freshStore } from '../support/backends.ts'
import { events, failure, idsOf, storeSession, T0 } from '../support/events.ts'

const by = (author, from, to) => events(from, to, () => ({ author }))

describe.each(backends)('$name', (backend) => {
  test('a fork is stored at once, with the inherited header fields and its own', async () => {
    const { store } = await freshStore(backend)
    const inherited = { version: 3, vocabulary: 'mine', cwd: '/work' }
    await storeSession(store, { id: 'p', createdAt: 1, private: true, ...inherited }, events(0, 5))
    const writer = await store.fork('p', { id: 'f', at: 3, createdAt: 2, label: 'try' })
    const header = { id: 'f', createdAt: 2, parentSession: 'p', label: 'try', ...inherited }
    expect([writer.header, writer.nextSeq]).toEqual([header, 3])
    const info = await store.stat('f')
    expect([info.header, info.eventCount, info.updatedAt]).toEqual([header, 3, T0 + 2])
    expect(idsOf(await store.list({ parent: 'p' }))).toEqual(['f'])
    await expect(store.open('f')).rejects.toMatchObject(failure('SESSION_OWNED'))
  })

  test.each([0, 1, 4, 6, 8, undefined])('a fork at %s and its live parent each go their own way', async (at) => {
    const { store, reopen } = await freshStore(backend)
    const parent = await store.create({ id: 'p' })
    await parent.append(by('p', 0, 4))
    await parent.append(by('p', 4, 8))
    const fork = await store.fork('p', { id: 'f', at })
    await parent.append(by('p', 8, 10))
    await fork.append(by('f', at ?? 8, 10))
    await store.close()
    const later = await reopen()
    const expected = [...by('p', 0, at ?? 8), ...by('f', at ?? 8, 10)]
    expect(await later.read('p')).toEqual(by('p', 0, 10))
    expect(await later.read('f')).toEqual(expected)
    expect(await later.read('f', { from: 3, to: 9, types: ['note'] })).toEqual(expected.slice(3, 9))
  })

  test.each(['abcd', 'dcba', 'bdac'])(
    'a chain of forks stays whole as it is deleted in the order %s',
    async (order) => {
      const { store, reopen } = await freshStore(backend)
      const logs = { a: by('a', 0, 10) }
      await storeSession(store, 'a', logs.a)
      for (const [parent, id, at] of [
        ['a', 'b', 6],
        ['b', 'c', 8],
        ['c', 'd', 3],
      ]) {
        const writer = await store.fork(parent, { id, at })
        await writer.append(by(id, at, 10))
        await writer.close()
        logs[id] = [...logs[parent].slice(0, at), ...by(id, at, 10)]
      }
      const reader = await reopen()
      for (const gone of order) {
        await store.delete(gone)
        logs[gone] = by('newcomer', 0, 2)
        await storeSession(store, gone, logs[gone])
        for (const [id, log] of Object.entries(logs)) expect(await reader.read(id), id).toEqual(log)
      }
    },
  )

  test('a fork that is refused stores nothing and owns nothing', async () => {
    const { store } = await freshStore(backend)
    await storeSession(store, 'p', events(0, 3))
    await storeSession(store, 'taken', events(0, 1))
    const before = await store.list()
    for (const [id, options, code] of [
      ['nobody', { id: 'f' }, 'SESSION_NOT_FOUND'],
      ['p', { id: 'taken' }, 'SESSION_EXISTS'],
      ['p', { id: 'p' }, 'SESSION_EXISTS'],
      ['p', { id: 'f', at: 4 }, 'INVALID_INPUT'],
      ['p', { id: 'f', at: -1 }, 'INVALID_INPUT'],
      ['p', { at: 1 }, 'INVALID_INPUT'],
      ['p', undefined, 'INVALID_INPUT'],
    ]) {
      await expect(store.fork(id, options)).rejects.toMatchObject(failure(code))
    }
    expect(await store.list()).toEqual(before)
    await store.create({ id: 'f' })
    await store.open('taken')
  })
})
