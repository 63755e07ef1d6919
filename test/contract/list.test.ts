import { describe, expect, test } from 'vitest'
import { backends, freshStore } from '../support/backends.ts'
import { event, idsOf, storeSession } from '../support/events.ts'

async function pagesOf(store, options) {
  const pages = []
  let cursor: string | undefined
  do {
    const list = await store.list({ ...options, cursor })
    pages.push(idsOf(list))
    cursor = list.cursor
  } while (cursor && pages.length < 20)
  return pages
}

describe.each(backends)('$name', (backend) => {
  test('list puts the last updated first, and gives what stat gives', async () => {
    const { store } = await freshStore(backend)
    await storeSession(store, { id: 'old', createdAt: 900 }, [event(0, { time: 10 })], { summary: { title: 'Old' } })
    await storeSession(store, { id: 'new', createdAt: 1, more: [1] }, [event(0, { time: 30 })])
    await storeSession(store, { id: 'empty', createdAt: 20 })
    const infos = await Promise.all(['new', 'empty', 'old'].map((id) => store.stat(id)))
    expect(await store.list()).toEqual({ sessions: infos })
    await (await store.open('old')).append([event(1, { time: 40 })])
    expect(idsOf(await store.list())).toEqual(['old', 'new', 'empty'])
  })

  test('pages of any size give each session once, also where times tie', async () => {
    const { store } = await freshStore(backend)
    const times = { z: 9, e: 5, 'a b': 5, d: 5, 中: 5, '😀': 5, '\uff5e': 5, c: 0, b: -3 }
    for (const [id, createdAt] of Object.entries(times)) await storeSession(store, { id, createdAt })
    const all = idsOf(await store.list())
    expect(all.map((id) => times[id])).toEqual(Object.values(times))
    for (const limit of [1, 2, 3, 9, 10]) {
      const pages = await pagesOf(store, { limit })
      expect(pages.flat()).toEqual(all)
      expect(pages).toHaveLength(Math.ceil(9 / limit))
    }
  })

  test('a cursor outlives the session that it came from', async () => {
    const { store } = await freshStore(backend)
    for (const id of ['a', 'b', 'c']) await storeSession(store, { id, createdAt: 1 })
    const { cursor } = await store.list({ limit: 1 })
    await store.delete('a')
    expect(idsOf(await store.list({ cursor }))).toEqual(['b', 'c'])
  })

  test('the cwd filter takes the text exactly', async () => {
    const { store } = await freshStore(backend)
    const cwds = [
      '/a/b',
      '/a-b',
      '/a/b/',
      '/A/B',
      'C:\\Users\\dev',
      '',
      '/a/b\0c',
      '/\ud800',
      '/\ud801',
      '/\ufffd',
      '%',
    ]
    for (const [index, cwd] of [...cwds, undefined].entries()) await storeSession(store, { id: `s${index}`, cwd })
    for (const [index, cwd] of cwds.entries()) {
      const { sessions } = await store.list({ cwd, limit: 2 })
      expect(sessions.map(({ header }) => [header.id, header.cwd])).toEqual([[`s${index}`, cwd]])
    }
    expect(await store.list({ cwd: '/a' })).toEqual({ sessions: [] })
  })

  test('filters combine, and apply before the limit', async () => {
    const { store } = await freshStore(backend)
    for (let n = 0; n < 12; n++) {
      await storeSession(store, { id: `s${n}`, createdAt: -n || 0, cwd: `/${n % 2}`, parentSession: `p${n % 3}` })
    }
    expect(await pagesOf(store, { parent: 'p1', limit: 3 })).toEqual([['s1', 's4', 's7'], ['s10']])
    expect(await pagesOf(store, { parent: 'p1', cwd: '/0', limit: 1 })).toEqual([['s4'], ['s10']])
  })
})
