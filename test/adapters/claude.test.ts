import './support.ts'
import { randomUUID } from 'node:crypto'
import * as sdk from '@anthropic-ai/claude-agent-sdk'
import { runSessionStoreConformance } from '@anthropic-ai/claude-agent-sdk/testing'
import { describe, expect, test } from 'vitest'
import { claudeSessionStore } from '../../src/adapters/claude/index.ts'
import { freshStore } from '../support/backends.ts'
import { countReads, entry, kinds, packed } from './support.ts'

const key = { projectKey: '-home-ada-app', sessionId: '10000000-0000-4000-8000-000000000000' }
const uuidsIn = async (claude) => (await claude.load(key)).map(({ uuid }) => uuid)

async function fresh(backend = packed) {
  const made = await freshStore(backend)
  return { ...made, claude: claudeSessionStore(made.store) }
}

describe.each(kinds)('$name', (backend) => {
  runSessionStoreConformance(async () => (await fresh(backend)).claude, { test })

  test('an entry is stored once for its uuid, whoever retries it, and always if it has none', async () => {
    const { claude, reopen } = await fresh(backend)
    const other = claudeSessionStore(await reopen())
    const tag = { type: 'tag', tag: 't' }
    await claude.append(key, [entry('a'), entry('a'), tag])
    await other.append(key, [entry('a'), entry('b'), { type: 'custom-title', customTitle: 'Theirs' }])
    await claude.append(key, [entry('b'), tag, entry('c')])
    expect(await uuidsIn(claude)).toEqual(['a', undefined, 'b', undefined, undefined, 'c'])
    const [{ data }] = await claude.listSessionSummaries(key.projectKey)
    expect(data).toEqual(sdk.foldSessionSummary(undefined, key, await claude.load(key)).data)
    expect(data.customTitle).toBe('Theirs')
  })

  test('a session that was deleted and re-created elsewhere starts afresh', async () => {
    const { claude, reopen } = await fresh(backend)
    const other = claudeSessionStore(await reopen())
    await claude.append(key, [entry('a'), entry('z')])
    await other.delete(key)
    await other.append(key, [entry('b'), entry('z')])
    await claude.append(key, [entry('a'), entry('b')])
    expect(await uuidsIn(claude)).toEqual(['b', 'z', 'a'])
  })

  test('long and odd keys stay apart, and come back as they were', async () => {
    const { claude } = await fresh(backend)
    const long = '界'.repeat(3000)
    const words = ['a/b', 'A/b', '..', 'a\0', '\ud800', '\ud801', `${long}1`, `${long}2`]
    const keys = words.flatMap((word) => [
      { projectKey: word, sessionId: word },
      { ...key, subpath: word },
    ])
    keys.push({ projectKey: 'x/y', sessionId: '' }, { projectKey: 'x', sessionId: 'y/' })
    for (const [n, odd] of keys.entries()) await claude.append(odd, [{ type: words[n % words.length], n }])
    for (const [n, odd] of keys.entries())
      expect(await claude.load(odd)).toEqual([{ type: words[n % words.length], n }])
    for (const word of words) expect(await claude.listSessions(word)).toMatchObject([{ sessionId: word }])
    expect((await claude.listSubkeys(key)).sort()).toEqual(words.toSorted())
  })
})

test('calls that are not awaited land in order, with their entries as they were at the call', async () => {
  const { store, claude } = await fresh()
  const batch = [{ ...entry('first'), gone: undefined }]
  const calls = [claude.append({ ...key, subpath: 's' }, batch), claude.delete(key), claude.append(key, batch)]
  batch[0].uuid = 'changed'
  const uuids = Array.from({ length: 20 }, (_, n) => `u${n}`)
  await Promise.all([...calls, ...uuids.map((uuid) => claudeSessionStore(store).append(key, [entry(uuid)]))])
  expect(await claude.load(key)).toStrictEqual(['first', ...uuids].map((uuid) => entry(uuid)))
  expect(await claude.listSubkeys(key)).toEqual([])
})

test('an append reads only what others added, and a list reads nothing', async () => {
  const { store, claude, reopen } = await fresh()
  await claude.append(
    key,
    Array.from({ length: 100 }, (_, n) => entry(`u${n}`)),
  )
  const reads = countReads(store)
  await claude.append(key, [entry('mine')])
  expect(await claude.listSessions(key.projectKey)).toHaveLength(1)
  expect(await claude.listSessionSummaries(key.projectKey)).toHaveLength(1)
  expect(reads.events).toBe(0)
  await claudeSessionStore(await reopen()).append(key, [entry('theirs')])
  await claude.append(key, [entry('mine again')])
  expect(reads.events).toBe(2)
})

test('a batch that was refused leaves no uuid behind', async () => {
  const { claude } = await fresh()
  await claude.append(key, [entry('a')])
  const deep = JSON.parse('['.repeat(300) + ']'.repeat(300))
  await expect(claude.append(key, [entry('b'), { type: 'x', deep }])).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
  await claude.append(key, [entry('b')])
  expect(await uuidsIn(claude)).toEqual(['a', 'b'])
})

test('a summary that is too large is left out until it fits again', async () => {
  const { store, claude } = await fresh()
  await claude.append(key, [entry('a', 'Hello')])
  await claude.append(key, [{ type: 'last-prompt', lastPrompt: 'x'.repeat(2 ** 20) }])
  expect(await claude.listSessionSummaries(key.projectKey)).toEqual([])
  expect((await store.list()).sessions).toMatchObject([{ eventCount: 2, summary: { title: 'Hello' } }])
  await claude.append(key, [{ type: 'last-prompt', lastPrompt: 'Short' }])
  expect(await claude.listSessionSummaries(key.projectKey)).toMatchObject([
    { data: { firstPrompt: 'Hello', lastPrompt: 'Short' } },
  ])
})

test('a fork made outside the SDK is neither listed nor deleted with its parent', async () => {
  const { store, claude } = await fresh()
  await claude.append(key, [entry('a')])
  const [{ header }] = (await store.list()).sessions
  await (await store.fork(header.id, { ...header, id: 'kept' })).close()
  expect(await claude.listSessions(key.projectKey)).toHaveLength(1)
  await claude.delete(key)
  expect((await store.list()).sessions).toMatchObject([{ header: { id: 'kept' } }])
})

test('bad keys and entries are refused', async () => {
  const { store, claude } = await fresh()
  const calls = [
    claude.load({ ...key, subpath: '' }),
    claude.append({ projectKey: 'p' }, [entry('a')]),
    claude.append(key, [null]),
    claude.append(key, [{ type: 'x', big: 1n }]),
    claude.listSessions(undefined),
  ]
  await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject({ code: 'INVALID_INPUT' })))
  expect((await store.list()).sessions).toEqual([])
})

test("the SDK's own functions list, read, rename and delete a session", async () => {
  const { store, claude: sessionStore } = await fresh()
  const options = { sessionStore, dir: '/home/ada/app' }
  const first = { ...entry(randomUUID(), 'Fix the build'), parentUuid: null, sessionId: key.sessionId }
  await sessionStore.append(key, [first])
  expect(await sdk.listSessions(options)).toMatchObject([{ sessionId: key.sessionId, summary: 'Fix the build' }])
  expect(await sdk.getSessionMessages(key.sessionId, options)).toMatchObject([{ message: first.message }])
  await sdk.renameSession(key.sessionId, 'Build', options)
  expect(await sdk.listSessions(options)).toMatchObject([{ customTitle: 'Build' }])
  expect((await store.list()).sessions).toMatchObject([{ summary: { title: 'Build' } }])
  await sdk.deleteSession(key.sessionId, options)
  expect((await store.list()).sessions).toEqual([])
})
