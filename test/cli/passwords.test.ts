import { readdirSync } from 'node:fs'
import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import { openStore } from '../../src/index.ts'
import { parseLocation } from '../../src/model/location.ts'
import { cli } from '../support/cli.ts'
import { freePort } from '../support/postgres/server.ts'
import { scratch } from '../support/scratch.ts'
import { storeWith } from './stores.ts'

const URL = `postgres://me:hunter2@127.0.0.1:${await freePort()}/app`

test.each([
  'dbname=x password=hunter2',
  'Host=db;Username=me;Password=hunter2',
  'DATABASE_URL=postgres://me:hunter2@db/app',
  ' mysql://me:hunter2@db/app',
  'jsonl: postgres://me:hunter2@db/app',
  'postgresql+psycopg://me:hunter2@db/app',
  'postgres//me:hunter2@db/app',
  'me:hunter2@db/app',
])('%j names no file, and its password is in no error', async (location) => {
  const error = await openStore(location, { readOnly: true }).catch((error) => error)
  expect(error.code).toBe('INVALID_INPUT')
  expect(inspect(error, { depth: 9 })).not.toContain('hunter2')
})

test.each(['C:\\Users\\me@home\\a.db', 'C:/me@home/a.db', 'logs/me@example.com.db', 'rows:me@home.db', '10:30.db'])(
  '%j is a path',
  (location) => expect(location.endsWith(parseLocation(location).path)).toBe(true),
)

test('a URL in the wrong place on the command line is not printed, and names no file', async () => {
  const [cwd, store] = [scratch(), await storeWith([{ id: 'a' }])]
  const slips = [
    ['ls', `--stor=${URL}`],
    [URL],
    ['show', URL, '--store', store],
    ['ls', '--since', ` ${URL}`],
    ['export', 'dbname=x password=hunter2', '--store', store],
    ['import', ` "${URL}"`, '--store', store],
    ['backup', 'host=db password=hunter2', '--store', store],
  ]
  for (const { code, stdout, stderr } of await Promise.all(slips.map((args) => cli(args, { cwd })))) {
    expect([code === 0, stdout + stderr]).toEqual([false, expect.not.stringContaining('hunter2')])
  }
  expect(readdirSync(cwd)).toEqual([])
})
