import { once } from 'node:events'
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startSession } from '../../src/index.ts'
import { Viewer } from '../../src/viewer/server.ts'
import { openForTest } from '../support/backends.ts'
import { cli, cliPath } from '../support/cli.ts'
import { events, storeSession } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { startUi } from '../support/viewer.ts'

async function serving(store) {
  const viewer = await Viewer.start(store, { port: 0 })
  onTestFinished(() => viewer.close())
  const { port, host, searchParams } = new URL(viewer.url)
  async function send(path, { token = searchParams.get('token'), ...options } = {}) {
    const query = `${path.includes('?') ? '&' : '?'}token=${token}`
    const [response] = await once(
      request({ host: '127.0.0.1', port, path: path + query, ...options }).end(),
      'response',
    )
    return { status: response.statusCode, headers: response.headers, body: await text(response) }
  }
  return { viewer, send, host, port, json: async (path) => JSON.parse((await send(path)).body) }
}

test('only a GET with the token, for this host and from this origin, is answered', async () => {
  const store = await openForTest(':memory:')
  await storeSession(store, 'private-id', events(0, 1))
  const { send, host, port } = await serving(store)
  const refusals = [
    [401, { token: '' }],
    [401, { token: 'a'.repeat(32) }],
    [403, { headers: { host: `other.example:${port}` } }],
    [403, { headers: { host: '127.0.0.1:1' } }],
    [403, { headers: { origin: 'http://127.0.0.1:1' } }],
    [403, { headers: { origin: 'null' } }],
    [405, { method: 'DELETE' }],
  ]
  for (const path of ['/', '/app.js', '/api/sessions', '/api/changes', '/api/transcript?id=private-id']) {
    for (const [status, options] of refusals) {
      expect(await send(path, options)).toMatchObject({ status, body: expect.not.stringContaining('private-id') })
    }
  }
  for (const headers of [{ origin: `http://${host}` }, { host: `localhost:${port}` }]) {
    expect(await send('/api/sessions', { headers })).toMatchObject({
      status: 200,
      body: expect.stringContaining('private-id'),
    })
  }
  expect((await send('/')).headers).toMatchObject({
    'content-security-policy': expect.stringMatching(/^default-src 'none'; (?!.*unsafe)/),
    'referrer-policy': 'no-referrer',
  })
})

test('nonsense gets a sentence and a status, and the server goes on', async () => {
  const { send } = await serving(await openForTest(':memory:'))
  const statuses = {
    '/../package.json': 404,
    '/api/constructor': 404,
    '//': 401,
    '/api/transcript?id=none': 404,
    '/api/transcript?id=none&from=-1': 400,
    '/api/sessions?state=odd': 400,
    '/api/sessions?label=user': 400,
    '/api/sessions?cursor=x': 400,
    '/api/search?words=': 400,
    '/api/usage?since=soon': 400,
    '/api/usage': 200,
  }
  for (const [path, status] of Object.entries(statuses))
    expect([path, (await send(path)).status]).toEqual([path, status])
})

test('a page of the list brings the parents that lie on later pages, but none from outside a scope', async () => {
  const whole = await openForTest(':memory:')
  const mine = whole.scope({ user: 'u1' })
  const add = (store, id, time, parentSession = undefined) =>
    store.append(
      id,
      events(0, 1, () => ({ time })),
      { header: { parentSession } },
    )
  await add(whole, 'theirs', 1)
  await add(mine, 'root', 2, 'theirs')
  await Promise.all(Array.from({ length: 70 }, (_, at) => add(mine, `child-${at}`, 10 + at, 'root')))
  const { json } = await serving(mine)
  const first = await json('/api/sessions')
  expect(first.ancestors.map(({ header }) => header.id)).toEqual(['root'])
  expect(first.sessions.length + (await json(`/api/sessions?cursor=${first.cursor}`)).sessions.length).toBe(71)
  expect(await json('/api/details?id=theirs')).toEqual([{ id: 'theirs', children: [] }])
})

test.runIf(process.platform === 'linux')(
  'ui gives the browser a URL that works once, refuses a port in use, and stops cleanly',
  async () => {
    const home = scratch()
    writeFileSync(join(home, 'xdg-open'), `#!/bin/sh\necho "$1" > "$HOME/opened"\n`)
    chmodSync(join(home, 'xdg-open'), 0o700)
    const ui = await startUi(cliPath, [], home, { PATH: home })
    onTestFinished(() => ui.stop('SIGKILL'))
    const opened = () => (existsSync(join(home, 'opened')) ? readFileSync(join(home, 'opened'), 'utf8') : '')
    await expect.poll(opened, { timeout: 30_000 }).toMatch(/\n$/)
    expect(opened()).not.toContain(ui.url)
    expect(await fetch(opened())).toMatchObject({ status: 200, url: ui.url })
    expect(await fetch(opened())).toMatchObject({ status: 401 })
    const second = await cli(['ui', '--no-open', '--port', new URL(ui.url).port])
    expect(second).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('is in use') })
    expect(await ui.stop()).toBe(0)
    expect(existsSync(join(home, '.local'))).toBe(false)
  },
)

test("ui shows the dsh plugin's store also where that is no single file, and waits for it", async () => {
  const home = scratch()
  const location = `jsonl:${join(home, 'logs')}`
  mkdirSync(join(home, '.dsh'))
  const patch = [{ insert: [{ id: 'turnkeep', name: 'turnkeep/dsh', config: { location } }] }]
  writeFileSync(join(home, '.dsh/cordis.patch.yml'), JSON.stringify(patch))
  async function start() {
    const ui = await startUi(cliPath, ['--no-open'], home)
    onTestFinished(() => ui.stop('SIGKILL'))
    return async () => (await (await fetch(ui.url.replace('/?', '/api/sessions?'))).json()).location
  }
  const early = await start()
  const store = await openForTest(location)
  await storeSession(store, 's', events(0, 1))
  await expect.poll(early, { timeout: 30_000 }).toBe(store.location)
  expect(await (await start())()).toBe(store.location)
})

test('show --html says on stderr that a session seems to hold a secret, without repeating it', async () => {
  const location = join(scratch(), 'agent.db')
  const session = await startSession(await openForTest(location), { id: 'chat' })
  const key = `ghp_${'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'}`
  session.addUserMessage(`Use **this**:\n\n\`\`\`\n${key}\n\`\`\``)
  await session.close()
  const { code, stdout, stderr } = await cli(['show', 'chat', '--html', '--store', location])
  expect({ code, stdout }).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^<!doctype html>\n.*<strong>this<\/strong>.*<\/html>\n$/s),
  })
  expect(stderr).toContain('seems to hold a secret')
  expect(stderr).not.toContain(key)
})

test('a timeline is not read again while a reply only streams', async () => {
  const store = await openForTest(':memory:')
  const { json } = await serving(store)
  const session = await startSession(store, { id: 's' })
  const pages = vi.spyOn(store, 'pages')
  async function promptsAfter(work) {
    work()
    await session.flush()
    pages.mockClear()
    const { marks } = await json('/api/timeline?id=s')
    return [marks.length, pages.mock.calls.some(([, { from }]) => from === 0)]
  }
  expect(await promptsAfter(() => session.addUserMessage('Hello'))).toEqual([1, true])
  await promptsAfter(() => session.addDelta('Hello '))
  expect(await promptsAfter(() => session.addDelta('to you'))).toEqual([1, false])
  expect(await promptsAfter(() => session.addAssistantMessage('Hello to you'))).toEqual([1, true])
})

test('the filters offer what the latest sessions have, and on request what all have', async () => {
  const store = await openForTest(':memory:')
  const add = (n) =>
    store.append(
      `s${n}`,
      events(0, 1, () => ({ time: n })),
      { header: { cwd: n ? '/new' : '/old' } },
    )
  await Promise.all(Array.from({ length: 501 }, (_, n) => add(n)))
  const { json } = await serving(store)
  expect((await json('/api/choices?latest=true')).directories).toEqual(['/new'])
  expect((await json('/api/choices')).directories).toEqual(['/new', '/old'])
})

test('a search says whether it has left out hits', async () => {
  const store = await openForTest(':memory:')
  const session = await startSession(store, { id: 's' })
  session.addUserMessage('Hello')
  for (let count = 0; count <= 40; count++) session.addUserMessage(count ? 'apple pear' : 'apple')
  await session.close()
  const { json } = await serving(store)
  expect(await json('/api/search?words=apple')).toMatchObject({ hits: { length: 40 }, hasMore: true })
  expect(await json('/api/search?words=pear')).toMatchObject({ hits: { length: 40 }, hasMore: false })
})
