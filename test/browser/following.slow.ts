import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openStore, redact, startSession } from '../../src/index.ts'
import { run } from '../dsh/run.ts'
import { backends, pathOf } from '../support/backends.ts'
import { scratch } from '../support/scratch.ts'
import { bin, expectAccessible, expectOnScreen, startViewer, textsOf, useBrowser, viewerOf } from './support.ts'

const open = useBrowser()

async function chat(store, id, ...prompts) {
  const session = await startSession(store, { id })
  for (const prompt of prompts) {
    session.addUserMessage(prompt)
    session.addAssistantMessage('Yes')
    session.endTurn()
  }
  await session.close()
}

test.each(backends.filter(({ name }) => ['packed', 'jsonl zstd', 'postgres'].includes(name)))(
  'a live reply streams in, and its row changes in place, on $name',
  async (backend) => {
    const { store, url } = await viewerOf((store) => chat(store, 'old', 'An old one'), backend)
    const page = await open(url)
    await textsOf(page, '.row .name').toEqual(['An old one'])
    const session = await startSession(store, { id: 'new' })
    session.addUserMessage('Count')
    session.addDelta('One')
    await session.flush()
    await textsOf(page, '.row .name').toEqual(['Count\nlive', 'An old one'])
    await page.getByText('Count').click()
    await textsOf(page, '.streaming .prose').toEqual(['One'])
    const rest = ` two${'\n\nmore'.repeat(60)}\n\nlast`
    session.addDelta(rest)
    await expectOnScreen(page.locator('.streaming p', { hasText: 'last' }))

    session.addAssistantMessage(`One${rest}`, { toolCalls: [{ id: 'c', name: 'wait', arguments: '{}' }] })
    await textsOf(page, '.outcome').toEqual(['running…'])
    await expectOnScreen(page.locator('.outcome'))
    await textsOf(page, '.assistant .prose').toEqual([`One${rest}`])
    session.addToolResult('c', 'line\n'.repeat(200))
    await textsOf(page, '.outcome').toEqual([expect.stringMatching(/s$/)])
    await page.locator('.tool summary').click()
    await page.locator('.result').waitFor()
    session.setTitle('Counting')
    await session.close()
    await textsOf(page, '.row .name').toEqual(['Counting\ninterrupted', 'An old one'])
    await expectOnScreen(page.locator('.tool summary'))
    await textsOf(page, '.mark').toEqual(['A crash cut the turn here. It has not been resumed.'])

    await store.delete('new')
    await textsOf(page, 'h1').toEqual(['There is no such session'])
    await textsOf(page, '.row .name').toEqual(['An old one'])
  },
)

test('a redaction takes the secret off an open page', async () => {
  const { store, url } = await viewerOf((store) => chat(store, 's', 'Hello', 'The word is swordfish-1234'))
  const page = await open(`${url}#/session?id=s`)
  await page.getByText('swordfish-1234').waitFor()
  await redact(store, { texts: ['swordfish-1234'] })
  await textsOf(page, '.user .prose').toEqual(['Hello', expect.stringMatching(/^The word is (?!swordfish)/)])
})

test('a damaged session shows what still reads, and where that ends', async () => {
  const location = `jsonl:${join(scratch(), 'logs')}`
  const store = await openStore(location, { compression: 'none' })
  await chat(store, 's', 'First', 'Second', 'Third')
  await store.close()
  const [file] = globSync(`${pathOf(location)}/*/*/session.jsonl`)
  writeFileSync(file, readFileSync(file, 'utf8').replace('"Second"', '"Sec'))
  const page = await open(`${(await startViewer(['--store', location])).url}#/session?id=s`)
  await textsOf(page, '.entry').toEqual([
    expect.stringContaining('First'),
    expect.stringContaining('Yes'),
    expect.stringMatching(/^Damaged from event \d+/),
  ])
  await textsOf(page, '.head .state').toEqual(['damaged'])
})

test('without a store it says how to fill one, and then shows what `archive` brings', async () => {
  const home = scratch()
  const page = await open((await startViewer([], home)).url)
  await page.getByText('turnkeep archive').waitFor()
  await expectAccessible(page)
  const folder = join(home, '.claude/projects/-code')
  const sessionId = '00000000-5e55-4000-8000-000000000000'
  const record = {
    type: 'user',
    sessionId,
    uuid: 'u',
    cwd: '/code',
    timestamp: new Date(),
    message: { role: 'user', content: 'Kept' },
  }
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, `${sessionId}.jsonl`), `${JSON.stringify(record)}\n`)
  await run(process.execPath, [bin, 'archive'], { cwd: home, env: { HOME: home } })
  await textsOf(page, '.row .title').toEqual(['Kept'])
})

test('earlier messages that were asked for while the connection was lost come when it is back', async () => {
  const prompts = Array.from({ length: 100 }, (_, turn) => `Question ${turn}.`)
  const page = await open(`${(await viewerOf((store) => chat(store, 's', ...prompts))).url}#/session?id=s`)
  await expectOnScreen(page.getByText('Question 99.'))
  await page.locator('.legend').waitFor()
  const asked = []
  await page.route(/api\/transcript\?id=s&to=/, (route) => (asked.push(1) === 1 ? route.abort() : route.continue()))
  const transcript = page.locator('.transcript')
  await transcript.evaluate((element) => element.scrollTo(0, 0))
  await expect.poll(() => asked.length).toBeGreaterThan(1)
  await expect.poll(() => transcript.evaluate((element) => element.scrollTop)).toBeGreaterThan(1000)
})

test('a lost connection says so, and the page catches up when it is back', async () => {
  const { store, url, child, stop, location } = await viewerOf((store) => chat(store, 'a', 'Before'))
  const page = await open(url)
  await textsOf(page, '.row .title').toEqual(['Before'])
  child.kill('SIGSTOP')
  await textsOf(page, '.notice').toEqual([expect.stringContaining('is lost')])
  await chat(store, 'b', 'Meanwhile')
  child.kill('SIGCONT')
  await textsOf(page, '.notice').toEqual([''])
  await textsOf(page, '.row .title').toEqual(['Meanwhile', 'Before'])

  expect(await stop()).toBe(0)
  await textsOf(page, '.notice').toEqual([expect.stringContaining('Trying again')])
  await startViewer(['--store', location, '--port', new URL(url).port])
  await textsOf(page, '.notice').toEqual([expect.stringContaining('Open the new URL')])
})
