import { backed } from '../../store/backed-store.ts'
import type { Backend } from '../../store/backend.ts'
import type { Store } from '../../store/store.ts'
import type { IndexHome } from './search-index.ts'
import { SqliteHome } from './sqlite-home.ts'

export const SIDECAR = 'search-index'

const homes = new WeakMap<Store, IndexHome>()

/** A store's search index, which closes with it. */
export function indexOf(store: Store, backend: Backend): IndexHome {
  const known = homes.get(store)
  if (known) return known
  const home = new SqliteHome(backend.upkeep.sidecar(SIDECAR))
  backed(store).beforeClose(() => home.close())
  homes.set(store, home)
  return home
}
