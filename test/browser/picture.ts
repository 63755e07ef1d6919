// Draws docs/viewer.png from the made-up store: `npm run build && node test/browser/picture.ts`.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openStore } from '../../src/index.ts'
import { launchChromium } from '../support/chromium.ts'
import { startUi } from '../support/viewer.ts'
import { fillDemo } from './demo-store.ts'

const root = join(import.meta.dirname, '../..')
const home = mkdtempSync(join(tmpdir(), 'turnkeep-picture-'))
const store = await openStore(join(home, 'demo.db'))
await fillDemo(store)
await store.close()
const ui = await startUi(join(root, 'dist/cli/bin.js'), ['--store', 'demo.db', '--no-open'], home)
const browser = await launchChromium()
try {
  const page = await browser.newPage({
    viewport: { width: 1200, height: 860 },

    locale: 'en-GB',
  })
  await page.goto(`${ui.url}#/session?id=checkout&at=0`)
  await page.locator('summary', { hasText: 'src/checkout.ts' }).click()
  await page.locator('.legend').waitFor()
  await page.locator('.row .cost', { hasText: '$' }).nth(9).waitFor()
  await page.locator('h1').click()
  await page.screenshot({ path: join(root, 'docs/viewer.png') })
} finally {
  await browser.close()
  await ui.stop()
  rmSync(home, { recursive: true })
}
