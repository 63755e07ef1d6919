import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { Command } from 'commander'
import { afterEach, expect, test, vi } from 'vitest'
import { withStore } from '../../src/cli/with-store.ts'
import { scratch } from '../support/scratch.ts'

const naming = (store) => new Command().setOptionValue('store', store)
const addSession = async (store) => (await store.create({ id: 'a' })).append([])

afterEach(() => vi.unstubAllEnvs())

test.each(['', 'rows:', 'jsonl:'])('only a command that creates makes a missing %j store', async (scheme) => {
  const folder = scratch()
  const command = naming(scheme + join(folder, 'store'))
  await expect(withStore(command, 'write', addSession)).rejects.toThrow('There is no store')
  expect(readdirSync(folder)).toEqual([])
  await withStore(command, 'create', addSession)
  await expect(withStore(command, 'read', (store) => store.delete('a'))).rejects.toMatchObject({ code: 'READ_ONLY' })
  await withStore(command, 'write', (store) => store.delete('a'))
})

test.runIf(process.platform === 'linux')('the first store is made in the data folder', async () => {
  const folder = scratch()
  for (const name of ['XDG_DATA_HOME', 'DSH_HOME']) vi.stubEnv(name, join(folder, name))
  vi.stubEnv('TURNKEEP_STORE', '')
  await withStore(new Command(), 'create', addSession)
  expect(existsSync(join(folder, 'XDG_DATA_HOME/turnkeep/turnkeep.db'))).toBe(true)
})
