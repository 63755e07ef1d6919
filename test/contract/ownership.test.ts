import { describe, expect, test } from 'vitest'
import { backends, freshStore } from '../support/backends.ts'
import { startChild } from '../support/child.ts'
import { event, events, failure, storeSession } from '../support/events.ts'

const owned = (pid) => failure('SESSION_OWNED', { session: 's', message: expect.stringContaining(String(pid)) })

function expectOneWinner(outcomes) {
  expect(outcomes.filter((outcome) => !/^SESSION_(EXISTS|OWNED)$/.test(outcome))).toEqual(['stored'])
}

describe.each(backends)('$name', (backend) => {
  test('a session has one writer in a process, from before its first append until it closes', async () => {
    const { store, reopen } = await freshStore(backend)
    const other = await reopen()
    await storeSession(store, 'p', events(0, 1))
    const writer = await store.create({ id: 's' })
    for (const rival of [store, other]) {
      await expect(rival.create({ id: 's' })).rejects.toMatchObject(owned(process.pid))
      await expect(rival.fork('p', { id: 's' })).rejects.toMatchObject(owned(process.pid))
    }
    await writer.append(events(0, 1))
    for (const rival of [store, other]) {
      await expect(rival.open('s')).rejects.toMatchObject(owned(process.pid))
      await expect(rival.delete('s')).rejects.toMatchObject(owned(process.pid))
    }
    await writer.append(events(1, 2))
    await writer.close()
    expect((await other.open('s')).nextSeq).toBe(2)
  })

  test("another process's session can be read and forked, but not taken until it closes", async () => {
    const { store, target } = await freshStore(backend)
    const child = startChild('hold-session', { ...target, id: 's' })
    await child.next()
    await expect(store.open('s')).rejects.toMatchObject(owned(child.pid))
    await expect(store.delete('s')).rejects.toMatchObject(owned(child.pid))
    expect(await store.read('s')).toEqual(events(0, 3))
    expect((await store.fork('s', { id: 'f' })).nextSeq).toBe(3)
    child.cue()
    expect(await child.next()).toBe('appended')
    child.cue()
    await child.rest()
    expect((await store.open('s')).nextSeq).toBe(5)
  })

  test('an owner with a blocked event loop keeps its session', async () => {
    const { store, target } = await freshStore(backend)
    const child = startChild('hold-session', { ...target, id: 's', block: true })
    await child.next()
    await expect(store.open('s')).rejects.toMatchObject(owned(child.pid))
  })

  test('of several calls that race for a new id, one wins', async () => {
    const { store, reopen } = await freshStore(backend)
    const other = await reopen()
    const outcomes = await Promise.all(
      [store, other, store, other, store, other].map((racer, index) =>
        storeSession(racer, 's', [event(0, { data: index })]).then(
          () => 'stored',
          (error) => error.code,
        ),
      ),
    )
    expectOneWinner(outcomes)
    expect(await store.read('s')).toEqual([event(0, { data: outcomes.indexOf('stored') })])
  })

  test('of several processes that race for a new id, one wins', async () => {
    const { store, target } = await freshStore(backend)
    const children = [1, 2, 3].map(() => startChild('race-to-create', { ...target, id: 's' }))
    await Promise.all(children.map((child) => child.next()))
    for (const child of children) child.cue()
    const outcomes = (await Promise.all(children.map((child) => child.rest()))).flat()
    expectOneWinner(outcomes)
    expect(await store.read('s')).toEqual([event(0, { data: children[outcomes.indexOf('stored')].pid })])
  })
})
