import { describe, expect, test } from 'vitest'
import { backends, freshStore } from '../support/backends.ts'
import { startChild } from '../support/child.ts'
import { events, failure, storeSession, take } from '../support/events.ts'

const following = (store, id, options) => store.follow(id, options)[Symbol.asyncIterator]()

describe.each(backends)('$name', (backend) => {
  test('follow gives history from a seq, then each new event once', async () => {
    const { store } = await freshStore(backend)
    const writer = await store.create({ id: 's' })
    await writer.append(events(0, 5))
    const seen = take(following(store, 's', { from: 2 }), 38)
    for (let seq = 5; seq < 40; seq++) await writer.append(events(seq, seq + 1))
    expect(await seen).toEqual(events(2, 40))
  })

  test('follow waits for a first append, and for a seq that is yet to come', async () => {
    const { store } = await freshStore(backend)
    const writer = await store.create({ id: 's' })
    const seen = take(following(store, 's', { from: 3 }), 2)
    await writer.append(events(0, 2))
    await writer.append(events(2, 5))
    expect(await seen).toEqual(events(3, 5))
  })

  test('a read-only store follows another process, and then the next writer', async () => {
    const { store, reopen, target } = await freshStore(backend)
    const child = startChild('hold-session', { ...target, id: 's' })
    await child.next()
    const follower = following(await reopen({ readOnly: true }), 's')
    expect(await take(follower, 3)).toEqual(events(0, 3))
    const live = take(follower, 2)
    child.cue()
    expect(await live).toEqual(events(3, 5))
    await child.next()
    child.cue()
    await child.rest()
    await (await store.open('s')).append(events(5, 6))
    expect(await take(follower, 1)).toEqual(events(5, 6))
  })

  test('follow ends when its signal aborts or the store closes', async () => {
    const { store } = await freshStore(backend)
    await storeSession(store, 's', events(0, 1))
    const stop = new AbortController()
    const [aborted, closed] = [following(store, 's', { signal: stop.signal }), following(store, 's')]
    for (const follower of [aborted, closed]) expect(await take(follower, 1)).toEqual(events(0, 1))
    const waits = [aborted.next(), closed.next()]
    stop.abort()
    expect((await waits[0]).done).toBe(true)
    await store.close()
    expect((await waits[1]).done).toBe(true)
  })

  test('follow fails for a session that is unknown, or is deleted meanwhile', async () => {
    const { store } = await freshStore(backend)
    await expect(following(store, 's').next()).rejects.toMatchObject(failure('SESSION_NOT_FOUND'))
    await storeSession(store, 's', events(0, 1))
    const follower = following(store, 's')
    await take(follower, 1)
    await store.delete('s')
    await expect(follower.next()).rejects.toMatchObject(failure('SESSION_NOT_FOUND'))
  })
})
