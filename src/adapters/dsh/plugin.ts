import type { Context } from '@deepseek-ai/cordis'
import { TurnkeepError } from '../../model/errors.ts'
import { type Config, settingsOf } from './config.ts'
import { type CoordinatorApi, provideCoordinator } from './coordinator/provide-coordinator.ts'
import type { Catalogs, HandleApi } from './handles/contract.ts'
import { provideHandles } from './handles/provide-handles.ts'
import { HostStore } from './host-store.ts'

/** What the plugin takes from the dsh that loads it. */
export interface Host {
  /** The exports of `dsh-session-persistence`. */
  persistence: object
  /** The log format that this dsh writes. */
  version: number
  loadCatalog(): Promise<Catalogs>
}

export interface Plugin {
  name: string
  inject: string[]
  apply(ctx: Context, config?: Config): void
}

type Provide = (ctx: Context, store: HostStore) => void

export function pluginFor(host: Host): Plugin {
  return {
    name: 'turnkeep',
    inject: ['sessions'],
    // The service is there at once, and its calls wait for the import: dsh would run without a store that came late.
    apply: (ctx, config) => {
      const provide = contractOf(host)
      provide(ctx, new HostStore(settingsOf(config)))
    },
  }
}

function contractOf({ persistence, version, loadCatalog }: Host): Provide {
  if ('SessionAlreadyOwnedError' in persistence) {
    return (ctx, store) => provideHandles(ctx, store, { api: persistence as HandleApi, version, loadCatalog })
  }
  if (!('PersistenceCoordinator' in persistence)) throw refusal('has a session contract that turnkeep does not know')
  const api = persistence as CoordinatorApi
  if ('borrowSession' in api.PersistenceCoordinator.prototype || 'borrowSession' in api) {
    throw refusal('has the session contract of dsh 0.1.2, which turnkeep does not support')
  }
  return (ctx, store) => provideCoordinator(ctx, store, api, version)
}

function refusal(problem: string): TurnkeepError {
  const message = `This dsh ${problem}. Upgrade dsh and turnkeep, or run "turnkeep dsh uninstall". No session was changed.`
  return new TurnkeepError('UNSUPPORTED_FORMAT', message)
}
