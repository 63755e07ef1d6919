// The viewer in headless Chromium. A view's time runs from the start of its navigation to the frame that shows it, with
// a server that was just started and a browser that has nothing cached.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { launchChromium } from '../../test/support/chromium.ts'
import { startUi } from '../../test/support/viewer.ts'
import { builtUrl } from '../built.ts'
import { median, percentile, type Row, type Setting } from '../case.ts'

const { openStore, resumeSession, startSession } = await import(builtUrl())

/** A smaller share only checks that the case runs. */
const SHARE = Number(process.env.TURNKEEP_BENCH_SHARE ?? 1)
const [SESSIONS, MESSAGES] = [100_000 * SHARE, 10_000 * SHARE]
const DELTAS = 40
const FRAMES = 180
const WINDOW_MS = 1000
const REPLY = `The **cause** is in \`reprice\`, which nobody awaits.\n\n- one\n- two\n\n\`\`\`ts\n${'const total = await reprice(cart)\n'.repeat(6)}\`\`\``

async function fill(path) {
  const store = await openStore(path)
  const time = Date.now() - SESSIONS * 1000
  for (let first = 0; first < SESSIONS; first += 250) {
    const add = (_, offset) => {
      const number = first + offset
      const data = { content: [{ type: 'text', text: 'Hello' }] }
      return store.append(`session-${number}`, [{ type: 'user/message', seq: 0, time: time + number * 1000, data }], {
        header: { cwd: `/projects/${number % 100}` },
        summary: { title: `Session ${number}` },
      })
    }
    await Promise.all(Array.from({ length: 250 }, add))
  }
  const session = await startSession(store, { id: 'long' })
  for (let turn = 1; turn <= MESSAGES / 4; turn++) {
    const reply = { model: 'gpt-5', usage: { inputTokens: 900, outputTokens: 90 } }
    session.addUserMessage(`Question ${turn}`)
    session.addAssistantMessage('', {
      ...reply,
      toolCalls: [{ id: `c${turn}`, name: 'bash', arguments: '{"command":"ls"}' }],
    })
    session.addToolResult(`c${turn}`, `file-${turn}.ts\n`.repeat(100))
    for (const word of REPLY.split(' ')) session.addDelta(`${word} `)
    session.addAssistantMessage(`${REPLY}\n\nAnswer ${turn}.`, reply)
    session.endTurn()
    if (turn % 100 === 0) await session.flush()
  }
  await session.close()
  return store
}

/** Runs in the page. `shown(selector, text)` resolves to the time of the first frame that has the text on the screen. */
function addWatch() {
  const isShown = (selector, text) =>
    [...document.querySelectorAll(selector)].some((element) => {
      const { top, bottom } = element.textContent.includes(text) ? element.getBoundingClientRect() : {}
      return bottom > 0 && top < innerHeight
    })
  window.shown = (selector, text) =>
    new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error(`${text} did not show. The page says: ${document.body.textContent}`)), 30_000)
      const look = () => (isShown(selector, text) ? setTimeout(() => resolve(Date.now())) : requestAnimationFrame(look))
      look()
    })
}

/** Runs in the page. Scrolls a step in each frame, and gives the times between frames. */
async function scroll([selector, step, count]) {
  const times = []
  for (let last = await new Promise(requestAnimationFrame); times.length < count; ) {
    document.querySelector(selector).scrollTop += step
    const now = await new Promise(requestAnimationFrame)
    times.push(now - last)
    last = now
  }
  return times
}

export async function run({ folder, rounds }: Setting): Promise<Row[]> {
  const store = await fill(join(folder, 'store.db'))
  const browser = await launchChromium()
  const samples = { list: [], end: [], listFrames: [], endFrames: [], delta: [] }

  async function withView(hash, selector, text, work) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } })
    // A page without a cache comes in a new window, whose own set-up keeps both cores busy for over half a second.
    await sleep(WINDOW_MS)
    const ui = await startUi(fileURLToPath(builtUrl('cli/bin.js')), ['--store', 'store.db', '--no-open'], folder)
    try {
      await page.addInitScript(
        `(${addWatch})(); window.first = shown(${JSON.stringify(selector)}, ${JSON.stringify(text)})`,
      )
      await page.goto(ui.url + hash, { waitUntil: 'commit' })
      await work(page, await page.evaluate('first.then((time) => time - performance.timeOrigin)'))
    } finally {
      await page.close()
      await ui.stop()
    }
  }

  const withEnd = (work) => withView('#/session?id=long', '.prose p', `Answer ${MESSAGES / 4}.`, work)
  try {
    for (let round = 0; round < rounds; round++) {
      await withView('', '.row', `Session ${SESSIONS - 1}`, async (page, ms) => {
        samples.list.push(ms)
        samples.listFrames.push(...(await page.evaluate(scroll, ['.sessions .scroller', 60, FRAMES])))
      })
      await withEnd(async (page, ms) => {
        samples.end.push(ms)
        samples.endFrames.push(...(await page.evaluate(scroll, ['.transcript', -60, FRAMES])))
      })
    }
    await withEnd(async (page) => {
      const session = await resumeSession(store, 'long')
      session.addUserMessage('Go on')
      for (let count = 0; count < DELTAS; count++) {
        await page.evaluate(`window.next = shown('.prose p', 'word${count}.'); 0`)
        const start = Date.now()
        session.addDelta(`word${count}. `)
        await session.flush()
        samples.delta.push((await page.evaluate('next')) - start)
        await sleep(50 + ((count * 37) % 100))
      }
      await session.close()
    })
  } finally {
    await browser.close()
    await store.close()
  }
  const row = (work, ms, atMost) => ({ work: `Viewer: ${work}`, unit: 'ms', figures: { turnkeep: ms }, atMost })
  const [sessions, messages] = [SESSIONS, MESSAGES].map((count) => count.toLocaleString('en-US'))
  return [
    row(`the list of ${sessions} sessions shows`, median(samples.list), 500),
    row(`the end of ${messages} messages shows`, median(samples.end), 500),
    row('between frames while the list scrolls, 95th percentile', percentile(samples.listFrames, 0.95), 34),
    row('between frames while the transcript scrolls, 95th percentile', percentile(samples.endFrames, 0.95), 34),
    row('a flushed delta shows, 95th percentile', percentile(samples.delta, 0.95), 250),
  ]
}
