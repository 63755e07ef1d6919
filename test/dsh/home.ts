import { readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { openStore } from '../../src/index.ts'
import { events, storeSession } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'

/** Points this process at an empty dsh home until the test ends. `said()` is what was written to stderr. */
export function throwAwayHome() {
  const home = scratch()
  vi.stubEnv('DSH_HOME', home)
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  onTestFinished(() => {
    write.mockRestore()
    vi.unstubAllEnvs()
  })
  const said = () => write.mock.calls.map(([text]) => text).join('')
  return { home, location: join(home, 'turnkeep.db'), logs: join(home, 'sessions'), said }
}

export async function writeLogs(root, ids, count = 3) {
  await using logs = await openStore(`jsonl:${root}`, { compression: 'none' })
  for (const id of ids) await storeSession(logs, id, events(0, count))
}

/** The content of every file under `folder`, by its path from there. */
export function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const paths = files.map(({ parentPath, name }) => join(parentPath, name))
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'base64')]))
}
