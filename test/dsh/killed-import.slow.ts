import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { openForTest } from '../support/backends.ts'
import { finished, startIsolated } from '../support/cli.ts'
import { throwAwayHome, writeLogs } from './home.ts'

test('after a kill during the import, two processes that start at once both list everything', async () => {
  const { home, logs, location } = throwAwayHome()
  const ids = Array.from({ length: 40 }, (_, index) => `s${index}`)
  await writeLogs(logs, ids, 200)
  const start = () =>
    startIsolated(process.execPath, [join(import.meta.dirname, 'boot.ts')], { env: { DSH_HOME: home } })
  const killed = start()
  const own = join(home, 'turnkeep')
  const hasBegun = () => existsSync(own) && readdirSync(own).some((name) => name.startsWith('imported'))
  await vi.waitUntil(hasBegun, { timeout: 60_000, interval: 2 })
  killed.kill('SIGKILL')
  expect((await finished(killed)).stdout).toBe('')
  const both = await Promise.all([finished(start()), finished(start())])
  expect(both.map(({ stdout }) => stdout)).toEqual(['40\n', '40\n'])
  const { sessions } = await (await openForTest(location)).list()
  expect(sessions.map(({ eventCount }) => eventCount)).toEqual(ids.map(() => 200))
})
