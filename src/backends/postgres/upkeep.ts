import { invalid } from '../../model/validate.ts'
import type { StructureFault } from '../../store/upkeep.ts'
import type { Engine } from '../blocks/engine.ts'
import type { AsideFolder } from '../shared/aside-folder.ts'
import { type Database, LONG_MS } from './database.ts'
import pg from './driver.ts'
import { STRAY } from './queries.ts'
import type { SchemaVersion } from './schema/migrate.ts'
import { TABLES, TABLES_IN_1 } from './schema/steps.ts'

const SERVER_REMAINS =
  "Removed text may remain in PostgreSQL's dead rows and free space, its WAL, standbys and backups, until the server overwrites or expires them."

// A session is charged for its own log, and then for each deleted base of which it is the fork that inherits most.
const sizesOf = (texts: string, strings: string) => `
  SELECT coalesce((
    WITH RECURSIVE charged AS (
      SELECT log, base FROM logs WHERE log = sessions.log
      UNION ALL
      SELECT next.* FROM charged, LATERAL (
        SELECT log, base FROM logs WHERE log = charged.base AND log < charged.log AND id IS NULL AND charged.log = (
          SELECT log FROM logs fork WHERE fork.base = charged.base ORDER BY base_end DESC, log LIMIT 1) LIMIT 1) next
    ) SELECT sum((SELECT coalesce(sum(length(bytes)), 0) FROM blocks WHERE blocks.log = charged.log)
      + (SELECT octet_length(concat(${texts})) FROM logs WHERE log = charged.log) + ${strings})
    FROM charged), 0)::bigint AS size
  FROM unnest($1::text[]) WITH ORDINALITY wanted(id, place) LEFT JOIN sessions USING (id) ORDER BY place`

// A shared string is charged to the oldest log that uses it.
const STRING_BYTES = `(
  SELECT coalesce(sum((SELECT length(bytes) FROM strings WHERE key = used.key)), 0)
  FROM (SELECT DISTINCT key FROM string_uses WHERE log = charged.log) used
  WHERE charged.log = (SELECT min(log) FROM string_uses WHERE key = used.key))`

const FAULTS_SINCE_2 = `
  UNION ALL
  SELECT (SELECT id FROM logs WHERE logs.log = u.log), min(start), 'a shared string that it uses is missing'
  FROM string_uses u WHERE NOT EXISTS (SELECT FROM strings WHERE key = u.key) GROUP BY log
  UNION ALL
  SELECT NULL, NULL, 'the shared string ' || key || ' belongs to nothing' FROM strings s
  WHERE NOT EXISTS (SELECT FROM string_uses WHERE key = s.key)
  UNION ALL
  SELECT DISTINCT NULL::text, NULL::bigint, 'log ' || log || ' keeps a shared string for a block that is gone'
  FROM string_uses u WHERE NOT EXISTS (SELECT FROM sealed_blocks WHERE log = u.log AND start = u.start)
  UNION ALL
  SELECT DISTINCT id, NULL::bigint, 'the index of labels lacks one of its labels' FROM logs, unnest(digests) wanted
  WHERE NOT EXISTS (SELECT FROM log_labels WHERE digest = wanted AND log_labels.log = logs.log)`

const FAULTS = `
  SELECT id AS session, head AS seq, '${STRAY}' AS reason FROM logs
  WHERE id IS NOT NULL AND EXISTS (SELECT FROM blocks WHERE blocks.log = logs.log AND start >= head)
  UNION ALL
  SELECT id, NULL, 'the tables sessions and logs disagree about it'
  FROM sessions FULL JOIN (SELECT id, log FROM logs WHERE id IS NOT NULL) named USING (id, log)
  WHERE sessions.log IS NULL OR named.log IS NULL
  UNION ALL
  SELECT NULL, NULL, 'the blocks of log ' || log || ' belong to nothing' FROM (SELECT DISTINCT log FROM blocks) stored
  WHERE NOT EXISTS (SELECT FROM logs WHERE logs.log = stored.log)`

export function upkeep(database: Database, version: SchemaVersion, aside: AsideFolder): Engine['upkeep'] {
  const { location, schema } = database.settings
  const value = async <T>(text: string, values?: unknown[]) =>
    (await database.query<{ value: T }>(text, values))[0]?.value as T
  return {
    traits: { takeoverMs: database.settings.leaseMs, outOfReach: SERVER_REMAINS },
    setAside: (id, name, bytes) => aside.keep(id, name, bytes),
    aside,

    async sizes(ids) {
      const text = (await version.isCurrent())
        ? sizesOf('header, summary, metadata', STRING_BYTES)
        : sizesOf('header, summary', '0')
      const rows = await database.query<{ size: number }>(text, [ids], { answerMs: Math.max(ids.length, 1000) })
      return rows.map(({ size }) => size)
    },

    totalSize: async () =>
      value(
        `SELECT sum(pg_total_relation_size(coalesce(part.relid, whole)))::bigint AS value
         FROM unnest($1::regclass[]) whole LEFT JOIN pg_partition_tree(whole) part ON true`,
        [(await version.isCurrent()) ? TABLES : TABLES_IN_1],
      ),

    async check() {
      type Row = { session: string | null; seq: number | null; reason: string }
      const text = (await version.isCurrent()) ? FAULTS + FAULTS_SINCE_2 : FAULTS
      return (await database.query<Row>(text, [], { timeoutMs: LONG_MS, once: true })).map(
        ({ session, seq, reason }): StructureFault => ({
          ...(session !== null && { session }),
          ...(seq !== null && { seq }),
          reason,
        }),
      )
    },

    async backup() {
      const command = `pg_dump --format=custom --schema=${dumpPattern(schema)}`
      const message = `${location} is backed up with PostgreSQL's own tools. Run "${command}", or "turnkeep export" for a copy in files.`
      throw invalid(message, { location })
    },
  }
}

/** The schema's name as a shell must pass it to pg_dump, which folds case and expands patterns outside quotes. */
function dumpPattern(schema: string): string {
  return /^[a-z\d_]+$/.test(schema) ? schema : `'${pg.escapeIdentifier(schema).replaceAll("'", `'\\''`)}'`
}

/** A plain VACUUM, which blocks no writer. The server skips tables that the role does not own. */
export async function vacuum(database: Database): Promise<void> {
  const tables = TABLES.map((table) => `${database.schema}.${table}`)
  await database.bare(`VACUUM (ANALYZE, SKIP_LOCKED) ${tables.join(', ')}`, undefined, LONG_MS)
}
