import { hasCode, TurnkeepError } from '../../model/errors.ts'
import type { Engine } from '../blocks/engine.ts'
import { MEMORY } from '../sqlite/connection.ts'
import { SqliteHome } from '../sqlite/search/home.ts'
import type { SqliteFile } from '../sqlite/sqlite-file.ts'
import { packedFeed } from './packed-feed.ts'
import { PackedWriters } from './packed-writers.ts'
import type { PackedTables } from './tables.ts'

/** Blocks in a SQLite file. */
export function packedEngine(file: SqliteFile): Engine {
  const tables = file.methods<PackedTables>()
  const feed = packedFeed(tables, file.path)
  const notWiped = `There is no space to wipe what turnkeep 0.1, or a rescue, left in the unused parts of ${file.path}. Free some, and compact.`
  let hasFreedPages = false

  const writers = new PackedWriters(file, async (id) => {
    const wasStored = await tables.remove(id)
    hasFreedPages = true
    await file.aside.forget(id)
    return wasStored
  })

  /** False if the disk has no room for a second copy of the rows. */
  async function vacuum(): Promise<boolean> {
    const wasDue = await tables.needsVacuum()
    try {
      await tables.emptyJournal()
      if (wasDue) await tables.padTables()
      await tables.vacuum()
    } catch (error) {
      if (hasCode(error, 'STORAGE_FULL')) return false
      throw error
    }
    if (wasDue) await tables.markVacuumed()
    return true
  }

  return {
    file: file.path === MEMORY ? undefined : file.path,
    location: file.path,
    feed,
    searchIndex: new SqliteHome(file.sidecar('search-index')),
    upkeep: {
      ...file.upkeep(),
      sizes: tables.sizes,
      remnants: async () => ((await tables.needsVacuum()) ? [notWiped] : []),
      check: async () => [
        ...(await tables.integrityFaults()).map((reason) => ({ reason })),
        ...(await tables.stringFaults()).map((reason) => ({ reason })),
        ...(await tables.overruns()).map((place) => ({ ...place, reason: 'it has blocks beyond its head' })),
      ],
    },
    find: tables.find,
    list: tables.list,
    blocks: tables.blocks,
    strings: tables.strings,
    family: tables.family,
    readers: tables.readers,
    rewrite: tables.rewrite,
    logs: tables.logs,
    uncut: tables.uncut,
    markCut: tables.markCut,
    reheader: tables.reheader,
    replaceMetadata: tables.replaceMetadata,
    createUnowned: (log) => writers.createUnowned(log),
    appendUnowned: (append) => writers.appendUnowned(append),
    own: (id) => writers.own(id),
    owner: (id) => file.locks.owner(id),
    async vacuum() {
      // On a full disk the free pages stay in the file, zeroed, and later appends use them.
      if (!(await vacuum())) await tables.erase()
    },
    swap(log, swap) {
      hasFreedPages = true
      return tables.swap(log, swap)
    },
    async erase() {
      await tables.erase()
      if (!(await tables.needsVacuum()) || (await vacuum())) return
      throw new TurnkeepError('STORAGE_FULL', `The session was deleted. ${notWiped}`, { location: file.path })
    },
    async close() {
      // If these fail, on a full disk say, later appends reuse the pages.
      if (writers.hasWritten) await tables.leaveJournal().catch(() => {})
      if (hasFreedPages) await tables.shrink().catch(() => {})
      await file.close()
    },
  }
}
