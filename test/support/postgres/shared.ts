// A test's side of the run's PostgreSQL.
import { randomUUID } from 'node:crypto'
import { inject, onTestFinished } from 'vitest'
import { startPostgres } from './server.ts'

const { bin, pgBouncer, desk } = inject('postgres')

export const hasPostgres = bin !== undefined
export const hasPgBouncer = hasPostgres && pgBouncer !== undefined

let urls: Record<string, string> | undefined

/** A schema that does not exist yet: `direct`, `partitioned`, or `pooled`, which is partitioned too. */
export async function postgresLocation(way = 'direct') {
  urls ??= await (await fetch(desk)).json()
  if (urls.error) throw new Error(urls.error)
  return `${urls[way]}?schema=s${randomUUID().replaceAll('-', '')}`
}

/** A server for the running test alone, which it may kill. */
export async function ownPostgres(options = {}) {
  const server = await startPostgres(bin, options)
  onTestFinished(() => server.stop())
  return server
}

const backend = (name, way) => ({
  name,
  location: () => postgresLocation(way),
  options: { leaseMs: 1500 },
  // A write that was under way when its process died renews the lease once more.
  leaseMs: 1750,
})

const plain = backend('postgres', 'direct')
const pooled = backend('postgres partitioned, behind PgBouncer', 'pooled')

/** The second round of the contract suite is left to CI, where both programs must be there. */
export const postgresBackends = hasPostgres ? [plain, ...(process.env.CI === 'true' ? [pooled] : [])] : []
