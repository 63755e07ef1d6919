import pg from 'pg'
import { hasCode, messageOf, TurnkeepError } from '../../model/errors.ts'
import { noStore } from '../../model/failures.ts'
import { Database } from './database.ts'
import { STEPS } from './schema.ts'
import type { Settings } from './settings.ts'
import type { Query } from './sql.ts'

const CONNECTIONS = 8
const OLDEST_SERVER = 13
/** The SQLSTATEs for a table, a function and a type whose name is taken. */
const NAME_TAKEN = ['42P07', '42723', '42710']

/** Connects, and brings the schema to this version. A schema that is current needs no right to change it. */
export async function connect(settings: Settings): Promise<Database> {
  const database = new Database(settings, CONNECTIONS)
  try {
    const { version } = await inspect(database.query.bind(database), settings)
    if (version === STEPS.length) return database
    if (!settings.readOnly) await database.transaction((query) => migrate(query, settings))
    else if (version === 0) throw noStore(settings.location)
    else throw unsupported(settings, `has schema version ${version}. Open it once for writing, to migrate it`)
    return database
  } catch (error) {
    await database.close()
    if (settings.allowsPlain && messageOf(error).includes('The server does not support SSL')) {
      return connect({ ...settings, allowsPlain: false, client: { ...settings.client, ssl: false } })
    }
    if (!hasCode((error as Error).cause, ...NAME_TAKEN)) throw error
    const clash = messageOf((error as Error).cause)
    throw unsupported(settings, `shares its schema with another application (${clash}). Choose another with ?schema=`)
  }
}

function unsupported({ location }: Settings, problem: string): TurnkeepError {
  return new TurnkeepError('UNSUPPORTED_FORMAT', `${location} ${problem}. Nothing was changed.`, { location })
}

/** The version is 0 where there is no store. */
async function inspect(query: Query, settings: Settings): Promise<{ hasSchema: boolean; version: number }> {
  type Found = { server: number; encoding: string; hasSchema: boolean; hasStore: boolean }
  const [{ server, encoding, hasSchema, hasStore }] = (await query<Found>(
    `SELECT current_setting('server_version_num')::integer / 10000 AS server,
       current_setting('server_encoding') AS encoding,
       EXISTS (SELECT FROM pg_namespace WHERE nspname = $1) AS "hasSchema",
       EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
               WHERE nspname = $1 AND relname = 'turnkeep_version') AS "hasStore"`,
    [settings.schema],
  )) as [Found]
  if (server < OLDEST_SERVER) throw unsupported(settings, `is on PostgreSQL ${server}. Use ${OLDEST_SERVER} or later`)
  if (encoding !== 'UTF8') throw unsupported(settings, `is encoded in ${encoding}. Use a database with ENCODING UTF8`)
  if (!hasStore) return { hasSchema, version: 0 }
  const table = `${pg.escapeIdentifier(settings.schema)}.turnkeep_version`
  const version = (await query<{ version: number }>(`SELECT version FROM ${table}`))[0]?.version
  if (version !== undefined && version >= 1 && version <= STEPS.length) return { hasSchema, version }
  const known = `this turnkeep supports up to ${STEPS.length}`
  throw unsupported(settings, `has schema version ${version ?? 'none'}, and ${known}. Upgrade turnkeep`)
}

/** Of the processes that start at once, one does the work, and the others find it done. */
async function migrate(query: Query, settings: Settings): Promise<void> {
  await query('SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))', ['turnkeep', settings.schema])
  const { hasSchema, version } = await inspect(query, settings)
  if (version === STEPS.length) return
  // IF NOT EXISTS would need the right to create schemas even where there is one.
  if (!hasSchema) await query(`CREATE SCHEMA ${pg.escapeIdentifier(settings.schema)}`)
  for (const step of STEPS.slice(version)) await query(step)
  await query('UPDATE turnkeep_version SET version = $1', [STEPS.length])
}
