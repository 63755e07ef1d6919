import { existsSync, mkdirSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import type { Command } from 'commander'
import envPaths from 'env-paths'
import { dshHome, expandHome, settingsOf } from '../adapters/dsh/config.ts'
import { configuredLocation } from '../adapters/dsh/setup/configured-location.ts'
import { TurnkeepError } from '../model/errors.ts'
import { openStore } from '../open.ts'
import type { Store } from '../store/store.ts'

export { expandHome }

/** `read` changes nothing, `write` needs a store that exists, and `create` makes one if there is none. */
export type Access = 'read' | 'write' | 'create'

/** Runs `work` on the store that the command line means, then closes it. */
export async function withStore<T>(command: Command, access: Access, work: (store: Store) => Promise<T>): Promise<T> {
  const location = storeLocation(command)
  if (namedStore(command) === undefined && location === pluginStore() && !existsSync(location)) {
    const message = `There is no store at ${location} yet. Start dsh once: it creates the store and imports its logs.`
    throw new TurnkeepError('STORAGE_FAILED', message, { location })
  }
  if (location === ownStore() && !existsSync(location)) {
    const message = `There is no store at ${location} yet. Run "turnkeep import SOURCE", or name a store with --store.`
    if (access !== 'create') throw new TurnkeepError('STORAGE_FAILED', message, { location })
    mkdirSync(dirname(location), { recursive: true, mode: 0o700 })
  }
  // Opening read-only is what refuses a missing store, on every backend.
  if (access === 'write') await (await openStore(location, { readOnly: true })).close()
  const store = await openStore(location, { readOnly: access === 'read' })
  try {
    return await work(store)
  } finally {
    await store.close()
  }
}

/** May hold a password: print `store.location` instead. */
export function storeLocation(command: Command): string {
  const named = namedStore(command)
  if (named !== undefined) return expandHome(named)
  return configuredLocation(resolve(dshHome())) ?? (existsSync(pluginStore()) ? pluginStore() : ownStore())
}

function namedStore(command: Command): string | undefined {
  return command.optsWithGlobals<{ store?: string }>().store ?? (process.env.TURNKEEP_STORE || undefined)
}

function pluginStore(): string {
  return settingsOf().location
}

function ownStore(): string {
  return join(envPaths('turnkeep', { suffix: '' }).data, 'turnkeep.db')
}
