import { join } from 'node:path'
import envPaths from 'env-paths'
import pLimit from 'p-limit'
import { idDigest } from '../../system/id-digest.ts'
import type { Engine } from '../blocks/engine.ts'
import { AsideFolder } from '../shared/aside-folder.ts'
import { Appender } from './appender.ts'
import { connect } from './connection/connect.ts'
import { KeptConnection, lenderThrough } from './connection/lenders.ts'
import type { Database } from './database.ts'
import { Hints } from './feed/hints.ts'
import { PostgresFeed } from './feed/postgres-feed.ts'
import { Leases } from './leases.ts'
import { list } from './list.ts'
import { PostgresOwnership } from './postgres-ownership.ts'
import * as queries from './queries.ts'
import { reheader } from './reheader.ts'
import { prepareSchema } from './schema/migrate.ts'
import { postgresHome } from './search/home.ts'
import { type PostgresOptions, settingsOf } from './settings.ts'
import * as swaps from './swaps.ts'
import * as unowned from './unowned.ts'
import { upkeep, vacuum } from './upkeep.ts'

/** The search index uses no more connections than this at a time. */
const INDEX_CONNECTIONS = 2

/** Blocks in a schema of a PostgreSQL database. */
export async function postgresEngine(url: string, options: PostgresOptions): Promise<Engine> {
  const database = await connect(settingsOf(url, options))
  const { connections, settings } = database
  const schema = await prepareSchema(database).catch(async (error) => {
    await connections.close()
    throw error
  })
  // Shared commits, hints and renewals are short and few at a time, so they do not queue with the rest.
  const prompt = database.through(lenderThrough(connections))
  const leases = new Leases(database, prompt, settings.pool && new KeptConnection(connections))
  const hints = new Hints(prompt)
  const feed = new PostgresFeed(database, schema, hints)
  const appender = new Appender(database, prompt, leases)
  const data = envPaths('turnkeep', { suffix: '' }).data
  const aside = new AsideFolder(join(data, 'set-aside', idDigest(settings.identity)))
  const noted = <T>(result: T) => {
    if (result) feed.noteWrite()
    return result
  }

  const engine: Engine = {
    location: settings.location,
    feed,
    searchIndex: postgresHome({ derived: () => derived(database) }),
    upkeep: upkeep(database, schema, aside),
    find: async (id, from = 0) => queries.find(database, await schema.isCurrent(), id, from),
    list: async (query) => list(database, await schema.isCurrent(), query),
    blocks: (log, from, to) => queries.blocks(database, log, from, to),
    logs: () => queries.logs(database),
    uncut: async () => ((await schema.isCurrent()) ? queries.uncut(database) : []),
    markCut: (log, needed) => unowned.markCut(database, log, needed),
    swap: (log, swap) => swaps.swap(database, log, swap),
    strings: (keys) => queries.strings(database, keys),
    family: (log) => queries.family(database, log),
    readers: (log, seq) => queries.readers(database, log, seq),
    rewrite: (rewrite) => swaps.rewrite(database, leases, rewrite).then(noted),
    replaceMetadata: (change) => unowned.replaceMetadata(database, change).then(noted),
    createUnowned: (log) => unowned.createUnowned(database, log).then(noted),
    appendUnowned: (append) => unowned.appendUnowned(database, append).then(noted),
    reheader: (rows) => reheader(database, leases, rows).then(feed.noteWrite),
    vacuum: () => feed.tidy().then(() => vacuum(database)),
    own: async (id) =>
      new PostgresOwnership(await leases.take(id), { engine, database, leases, appender, feed, aside }),
    owner: (id) => leases.owner(id),
    close: () => hints.close().then(() => connections.close()),
  }
  return engine
}

function derived(database: Database) {
  const { connections, settings } = database
  const few = pLimit(INDEX_CONNECTIONS)
  const lend = lenderThrough(connections, (job) => few(() => connections.gate(job)))
  return Object.assign(database.through(lend, { ...settings, readOnly: false }), { close: async () => {} })
}
