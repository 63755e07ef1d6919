import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { openStore } from '../../src/index.ts'
import { postgresBackends } from './postgres/shared.ts'
import { scratch } from './scratch.ts'

const local = (prefix, name) => async () => prefix + join(scratch(), name)

/**
 * Every backend. `location()` gives a place where no store is yet, which goes when the running test ends.
 * `options` go to `openStore`. `leaseMs` is how long a dead writer's sessions stay taken. With `tears`, a crash
 * may keep a prefix of a batch that was not acknowledged.
 */
export const backends = [
  { name: 'packed', location: local('', 'agent.db'), options: {} },
  { name: 'rows', location: local('rows:', 'agent.db'), options: {} },
  { name: 'jsonl zstd', location: local('jsonl:', 'logs'), options: { compression: 'zstd' }, tears: true },
  { name: 'jsonl plain', location: local('jsonl:', 'logs'), options: { compression: 'none' }, tears: true },
  ...postgresBackends,
]

/** The file or folder that a local store is in. */
export const pathOf = (location) => location.replace(/^(rows|jsonl):/, '')

/** Opens a store that is closed when the running test ends. */
export async function openForTest(location, options = {}) {
  const store = await openStore(location, options)
  onTestFinished(() => store.close())
  return store
}

/** A new store. `reopen` opens it once more, and `target` tells a child script where it is. */
export async function freshStore(backend) {
  const location = await backend.location()
  const reopen = (options = {}) => openForTest(location, { ...backend.options, ...options })
  return { store: await reopen(), location, reopen, target: { location, options: backend.options } }
}
