import { expect, test } from 'vitest'
import { openForTest } from '../support/backends.ts'
import { events } from '../support/events.ts'
import { runSql } from '../support/postgres/server.ts'
import { hasPostgres, postgresLocation } from '../support/postgres/shared.ts'

const LOGS = 5000
/** The server keeps a function's plan from its sixth call on. */
const WARMING_ROUNDS = 12

test.runIf(hasPostgres)('writes go by key in a store that was tiny when the server last analysed it', async () => {
  const location = await postgresLocation()
  const store = await openForTest(`${location}&application_name=plans`)
  async function write(id) {
    await using writer = await store.create({ id })
    for (const size of [1, 1, 100_000]) {
      await writer.append(events(writer.nextSeq, writer.nextSeq + 1, () => ({ data: 'x'.repeat(size) })))
    }
  }
  await write('first')
  await runSql(location, 'ALTER TABLE logs SET (autovacuum_enabled = off)')
  await runSql(location, 'VACUUM ANALYZE logs')
  for (let round = 0; round < WARMING_ROUNDS; round++) await write(`early ${round}`)
  await runSql(
    location,
    `INSERT INTO logs (salt, head, updated_at, checksum, serial, base_end, id)
     SELECT 0, 0, 0, 0, 0, 0, n FROM generate_series(1, ${LOGS}) n`,
  )
  await write('late')
  await store.close()
  // A connection hands in its counts before it leaves this view.
  const others = "SELECT FROM pg_stat_activity WHERE application_name = 'plans'"
  await expect.poll(() => runSql(location, others), { timeout: 20_000 }).toEqual([])
  const counts = `SELECT n_tup_ins::integer AS added, (seq_tup_read + idx_tup_fetch)::integer AS rows
    FROM pg_stat_user_tables WHERE relid = 'logs'::regclass`
  // Before PostgreSQL 15, they take a moment more to show.
  await expect
    .poll(() => runSql(location, counts), { timeout: 20_000 })
    .toMatchObject([{ added: LOGS + WARMING_ROUNDS + 2 }])
  const [{ rows }] = await runSql(location, counts)
  expect(rows).toBeGreaterThan(0)
  expect(rows).toBeLessThan(LOGS)
})
