import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { startSession } from '../../src/index.ts'
import { storeSession } from '../support/events.ts'
import { SAID } from '../vocabularies/fixture.ts'
import { fillDemo } from './demo-store.ts'
import { expectAccessible, expectOnScreen, textsOf, useBrowser, viewerOf } from './support.ts'

const open = useBrowser()
const TALL = { viewport: { width: 1280, height: 1400 } }
const FAMILY = ['Fix the flaky checkout test', 'Try a lock in place of the await', 'Find who writes cart.total']

async function fillLong(store) {
  const session = await startSession(store, { id: 'long' })
  for (let turn = 0; turn < 1000; turn++) {
    session.addUserMessage(`Question ${turn}.`)
    session.addAssistantMessage(
      `Answer ${turn}.\n\n${'More.\n\n'.repeat(turn === 333 ? 80 : turn % 4)}${turn === 333 ? 'A kumquat' : ''}`,
    )
    session.endTurn()
  }
  await session.close()
}

test('the list nests families, and its filters survive a reload and Back', async () => {
  const page = await open((await viewerOf(fillDemo)).url)
  await expect.poll(async () => (await page.locator('.row .title').allInnerTexts()).slice(0, 3)).toEqual(FAMILY)
  await textsOf(page, '[data-depth="1"] .kin').toEqual(['fork', 'subagent'])
  await expect.poll(() => page.locator('.row').nth(3).innerText()).toMatch(/Claude Code.*shop.*1 h\s+\$0\.\d\d/s)
  await page.getByLabel('Agent').selectOption('Codex')
  await page.getByLabel('Directory').fill('/code/site')
  await textsOf(page, '.row .title').toEqual(['Move the blog to static pages'])
  await page.reload()
  await textsOf(page, '.row .title').toEqual(['Move the blog to static pages'])
  await page.goBack()
  await textsOf(page, '.row .title').toEqual(['Move the blog to static pages', 'Dark mode for the settings page'])
  await page.getByLabel('Agent').selectOption('')
  await page.getByLabel('Label').fill('team=ops')
  await textsOf(page, '.row .title').toEqual(['Why is the Docker image 2 GB?', 'Upgrade to PostgreSQL 18'])
  await page.getByLabel('State').selectOption('live')
  await page.getByText('No session matches').waitFor()
})

test('a transcript has its tools, diffs, code, marks and links, and what the model sees', async () => {
  const page = await open(`${(await viewerOf(fillDemo)).url}#/session?id=checkout`, TALL)
  await textsOf(page, '.tool .outcome').toEqual(['failed 14.2 s', '18.3 s', '12 ms', 'no result', '13.6 s'])
  await textsOf(page, '.mark').toEqual([
    'A crash cut the turn here',
    'The resume added a result for bash and the end of the turn',
  ])
  await expect.poll(() => page.locator('.facts').innerText()).toMatch(/claude-sonnet-4-5.*K tokens.*\$0\.\d\d/s)
  await textsOf(page, '.prose .hljs-string').toContain('"error"')
  await page.locator('summary', { hasText: 'src/checkout.ts' }).click()
  await textsOf(page, '.diff :is(del, ins)').toEqual(['-  reprice(cart)\n', '+  await reprice(cart)\n'])
  await page.getByText("Open the subagent's session").click()
  await textsOf(page, 'h1').toEqual([FAMILY[2]])

  await page.getByRole('link', { name: FAMILY[1] }).click()
  await page.getByText('The fork leaves its parent here').waitFor()
  await page.getByText('The history was compacted').waitFor()
  await expect.poll(() => page.locator('.message img').evaluate((image) => image.naturalWidth)).toBe(1)
  await page.getByText('What the model sees next').click()
  await page.reload()
  await textsOf(page, '.entry').toEqual([
    expect.stringContaining('We fixed a race'),
    expect.stringContaining('A lock works too'),
  ])

  await page.getByRole('link', { name: 'Add rate limits' }).click()
  await expect.poll(() => page.locator('.head code').innerText()).toMatch(/claude --resume 00000000-5e55/)
})

test('every vocabulary shows its conversation', async () => {
  const names = readdirSync(new URL('../vocabularies/fixtures', import.meta.url)).map((file) => file.replace('.ts', ''))
  const { url } = await viewerOf(async (store) => {
    for (const id of names) {
      const { header, events } = (await import(`../vocabularies/fixtures/${id}.ts`)).default
      await storeSession(store, { ...header, id }, events)
    }
  })
  const page = await open(url)
  for (const id of names) {
    await page.goto(`${url}#/session?id=${id}`)
    await page.locator(`h1[title="${id}"]`).waitFor()
    await textsOf(page, '.message .prose').toEqual([SAID.prompt, SAID.reply, SAID.secondPrompt, SAID.secondReply])
    await page.locator('.tool summary', { hasText: SAID.input.path }).click()
    await textsOf(page, '.result').toEqual([SAID.output])
  }
})

test('a long session opens at its end, and search, the timeline, scrolling and the keys reach the rest', async () => {
  const page = await open((await viewerOf(fillLong)).url)
  await page.locator('.row').waitFor()
  await page.keyboard.press('ArrowDown')
  await page.keyboard.press('Enter')
  await expectOnScreen(page.getByText('Answer 999.'))
  expect(await page.locator('.entry').count()).toBeLessThan(60)

  await page.keyboard.press('Control+k')
  await page.keyboard.type('KUMQ')
  await page.keyboard.press('Enter')
  await expectOnScreen(page.locator('.target mark', { hasText: 'kumq' }))
  await page.reload()
  await expectOnScreen(page.locator('.target mark', { hasText: 'kumq' }))
  await page.goBack()
  await textsOf(page, '[role=option] mark').toEqual(['kumq'])
  await page.keyboard.press('Escape')
  await expectOnScreen(page.getByText('Answer 999.'))

  // An earlier range joins above the reader, and nothing on the screen moves.
  const held = []
  await page.route(/api\/transcript.*&to=/, (route) => held.push(route), { times: 1 })
  const transcript = page.locator('.transcript')
  await transcript.evaluate((element) => element.scrollTo(0, 0))
  await expect.poll(() => held.length).toBe(1)
  const prompt = page.getByText(await page.locator('.user .prose').nth(2).innerText())
  const { y } = await prompt.boundingBox()
  await held[0].continue()
  await expect.poll(() => transcript.evaluate((element) => element.scrollTop)).toBeGreaterThan(2000)
  await expect.poll(async () => Math.abs((await prompt.boundingBox()).y - y)).toBeLessThan(2)

  await page.locator('.transcript').press('Home')
  await expectOnScreen(transcript.getByText('Question 0.'))
  await page.keyboard.press('End')
  await expectOnScreen(page.getByText('Answer 999.'))
})

test('the timeline jumps to where the time went', async () => {
  const page = await open(`${(await viewerOf(fillDemo)).url}#/session?id=checkout`, {
    viewport: { width: 1000, height: 500 },
  })
  await page.locator('.timeline .on-failure').nth(3).click()
  await expectOnScreen(page.locator('.target .failed'))
  await page.getByRole('slider').press('Home')
  await expectOnScreen(page.locator('.target .reasoning'))
  await page.keyboard.press('ArrowRight')
  await expectOnScreen(page.locator('.target .failed'))
})

test('usage has tokens and cost by day, model and project, and tools by time and errors', async () => {
  const page = await open(`${(await viewerOf(fillDemo)).url}#/usage`)
  const namesIn = (title) => textsOf(page, `section.card:has(h2:text-is("${title}")) tbody th`)
  await namesIn('Tokens by model').toEqual(['claude-sonnet-4-5', 'gpt-5', 'claude-haiku-4-5'])
  await namesIn('Tools by time').toEqual(['bash', 'subagent', 'grep', 'edit'])
  await namesIn('Tools by errors').toEqual(['bash'])
  await page.getByRole('link', { name: 'Cost' }).click()
  await namesIn('Cost by project').toEqual(expect.arrayContaining(['shop', 'infra', 'site', 'ledger']))
  await expect
    .poll(() =>
      page.locator('canvas').evaluate((canvas) => {
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height)
        return data.filter((byte, at) => at % 4 === 3 && byte === 255).length
      }),
    )
    .toBeGreaterThan(10_000)
})

test.each([
  ['light', 1280],
  ['dark', 1280],
  ['light', 360],
])('every view is accessible in %s at %d pixels', async (colorScheme, width) => {
  const { url } = await viewerOf(fillDemo)
  const page = await open(url, { colorScheme, viewport: { width, height: 1400 } })
  await page.locator('.cost', { hasText: '$' }).first().waitFor()
  await expectAccessible(page)
  await page.goto(`${url}#/session?id=checkout&at=0`)
  await page.locator('.legend').waitFor()
  for (const name of ['failed', 'src/checkout.ts', 'The resume'])
    await page.locator('summary', { hasText: name }).click()
  await expectAccessible(page)
  await page.goto(`${url}#/usage`)
  await page.locator('canvas').waitFor()
  await expectAccessible(page)
  await page.keyboard.press('/')
  await page.keyboard.type('checkout')
  await page.getByRole('option').first().waitFor()
  await expectAccessible(page)
})
