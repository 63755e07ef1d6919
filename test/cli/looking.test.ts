import { readdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { openStore } from '../../src/index.ts'
import { storeWith } from './stores.ts'

test('readers that overlap leave nothing beside a SQLite store', async () => {
  const location = await storeWith([{ id: 'a' }])
  const before = readdirSync(dirname(location))
  const first = await openStore(location, { readOnly: true })
  const second = await openStore(location, { readOnly: true })
  expect(readdirSync(dirname(location))).toContain('agent.db-wal')
  await first.close()
  await second.close()
  expect(readdirSync(dirname(location))).toEqual(before)
})
