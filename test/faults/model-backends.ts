// The ways past a store's own doors that the model test and the kills need.
import { rename } from 'node:fs/promises'
import { join } from 'node:path'
import pg from 'pg'
import { vi } from 'vitest'
import { pathOf } from '../support/backends.ts'
import { scratch } from '../support/scratch.ts'

export const kindOf = (backend) => backend.name.split(' ')[0]
export const hasBlocks = (backend) => ['packed', 'postgres'].includes(kindOf(backend))

/** PostgreSQL stores set bytes aside in the user's data folder. Returns the variables, for a child. */
export function isolateHome() {
  const home = scratch()
  const env = { HOME: home, XDG_DATA_HOME: home, LOCALAPPDATA: home }
  for (const name of Object.keys(env)) vi.stubEnv(name, home)
  return env
}

/** Runs SQL in the schema of a PostgreSQL store. */
export async function inSchema(location, sql) {
  const url = new URL(location)
  const client = new pg.Client(location.replace(url.search, ''))
  await client.connect()
  await client.query(`SET LOCAL search_path = ${url.searchParams.get('schema')}; ${sql}`).finally(() => client.end())
}

/** Hides every lock or lease during `work`. Their holders find them in place afterwards. */
export async function withoutOwners(backend, location, work) {
  if (kindOf(backend) === 'postgres') {
    await inSchema(location, "UPDATE leases SET id = '-' || id")
    return work().finally(() => inSchema(location, "UPDATE leases SET id = substr(id, 2) WHERE id LIKE '-%'"))
  }
  const path = pathOf(location)
  const locks = kindOf(backend) === 'jsonl' ? join(path, '.turnkeep', 'locks') : `${path}-locks`
  await rename(locks, `${locks}-hidden`)
  return work().finally(() => rename(`${locks}-hidden`, locks))
}
