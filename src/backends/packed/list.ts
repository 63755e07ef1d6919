// Lists sessions. One index drives the search, and the other conditions are looked up for each log that it gives.
import type { SQLInputValue } from 'node:sqlite'
import { pairDigest } from '../../model/labels.ts'
import type { ListQuery } from '../../store/backend.ts'
import type { SessionRow } from '../blocks/engine.ts'
import { infoOf } from '../blocks/records.ts'
import type { Connection } from '../sqlite/connection.ts'
import { STREAMING } from './listing.ts'
import { isFormat1 } from './migration.ts'
import { cwdDigest } from './padding.ts'
import { CHAIN, LOG, textsOf } from './queries.ts'
import { FIRST, type Indexes, indexesDisagree, twinsOf } from './twins.ts'

/** Up to this many matches are sorted. For more, an index that is in the list's order is the better driver. */
const FEW = 256

/** `parameter` is how SQL names the value. `?1`, `?2` and `?3` are the cursor's time and id, and the limit. */
interface Condition {
  kind: keyof typeof MATCHING
  value: string
  parameter: string
}

const MATCHING = {
  label: ({ byLabel }: Indexes, value: string) => `${byLabel} WHERE digest = ${value}`,
  parent: ({ byParent }: Indexes, value: string) => `${byParent} WHERE parent = ${value}`,
  cwd: ({ byCwd }: Indexes, value: string) => `${byCwd} WHERE cwd = ${value}`,
  // No UTF-8 text has the byte FF.
  idPrefix: ({ byId }: Indexes, value: string) => `${byId} WHERE id >= ${value} AND id < ${value} || x'ff'`,
}

export function list(sql: Connection, query: ListQuery): SessionRow[] {
  const { after, limit = -1 } = query
  if (query.within.length > 0 && isFormat1(sql)) return []
  const conditions = conditionsOf(sql, query)
  if (conditions.length === 0 && !after && limit < 0) return listAll(sql)
  const driver = driverAmong(sql, conditions, limit)
  const values: SQLInputValue[] = [
    after?.updatedAt ?? Infinity,
    after?.id ?? '',
    limit,
    ...conditions.map(({ value }) => value),
  ]
  const [first, second] = [FIRST, twinsOf(sql)].map((indexes) =>
    sql.get<{ keys: string }>(
      `SELECT group_concat(concat_ws(' ', quote(log), quote(time), quote(name))) AS keys FROM (${candidates(indexes, conditions, driver)}) WHERE ?3`,
      ...values,
    ),
  )
  if (first?.keys !== second?.keys) throw indexesDisagree(sql)
  // A row that damage has changed or hidden keeps the place that both indexes give it, so that no page skips it.
  return sql.all(
    `SELECT page.*, ${textsOf(sql, 'page')} FROM (
       SELECT ${CHAIN}, coalesce(time, updated_at, 0) + 0.0 AS updatedAt,
         iif(time != updated_at, -1, checksum + 0.0) AS checksum, coalesce(name, id) AS id
       FROM (${candidates(FIRST, conditions, driver)}) LEFT JOIN logs USING (log)
       WHERE updatedAt <= ?1 AND (updatedAt < ?1 OR coalesce(name, id) > ?2) ORDER BY updatedAt DESC, id LIMIT ?3
     ) AS page ORDER BY updatedAt DESC, id`,
    ...values,
  )
}

function conditionsOf(sql: Connection, { within, parent, cwd, idPrefix }: ListQuery): Condition[] {
  const json = cwd === undefined ? undefined : JSON.stringify(cwd)
  const given: { kind: Condition['kind']; value: string | undefined }[] = [
    ...within.map((pair) => ({ kind: 'label' as const, value: pairDigest(pair) })),
    { kind: 'parent', value: parent },
    { kind: 'cwd', value: json === undefined || isFormat1(sql) ? json : cwdDigest(json) },
    { kind: 'idPrefix', value: idPrefix },
  ]
  return given
    .filter((condition): condition is Omit<Condition, 'parameter'> => condition.value !== undefined)
    .map((condition, index) => ({ ...condition, parameter: `?${index + 4}` }))
}

/** The condition with the fewest matches. Undefined for the index of times. */
function driverAmong(sql: Connection, conditions: Condition[], limit: number): Condition | undefined {
  const [first] = conditions
  if (conditions.length === 1 && first?.kind !== 'idPrefix') return first
  let best = { driver: first?.kind === 'idPrefix' && limit >= 0 ? undefined : first, count: FEW }
  for (const driver of conditions) {
    const matches = `SELECT 1 FROM ${MATCHING[driver.kind](FIRST, '?1')} LIMIT ${FEW}`
    const count = sql.get<{ count: number }>(`SELECT count(*) AS count FROM (${matches})`, driver.value)?.count ?? FEW
    if (count < best.count) best = { driver, count }
  }
  return best.driver
}

/** SQL that holds if the row `found` meets the condition. */
function test(indexes: Indexes, { kind, parameter }: Condition): string {
  const ofLog = (source: string) => `EXISTS (SELECT 1 FROM ${source} AND log = found.log)`
  if (kind === 'label') return ofLog(`${indexes.metadata} WHERE instr(digests, ${parameter})`)
  if (kind !== 'idPrefix') return ofLog(MATCHING[kind](indexes, parameter))
  return `instr(coalesce(name, (SELECT id FROM logs WHERE log = found.log), ${parameter}), ${parameter}) = 1`
}

/** SQL for the `log` of every session that may be on the page, with its `time` and `name` if the index has them. */
function candidates(indexes: Indexes, conditions: Condition[], driver: Condition | undefined): string {
  const select = (columns: string, source: string, rest = conditions.filter((each) => each !== driver)) =>
    `SELECT * FROM (SELECT log, ${columns} FROM ${source}) AS found WHERE ${rest.map((each) => test(indexes, each)).join(' AND ') || 'true'}`
  const everyLog = `${indexes.byTime} WHERE id IS NOT NULL`
  const source = driver ? MATCHING[driver.kind](indexes, driver.parameter) : everyLog
  if (driver?.kind === 'idPrefix') return select('NULL AS time, id AS name', source)
  if (driver && driver.kind !== 'label') return select('NULL AS time, NULL AS name', source)
  const columns = 'listed_at AS time, id AS name'
  const unlisted = select(
    'NULL AS time, id AS name',
    `${source} AND listed_at ${driver ? `= ${STREAMING}` : 'IS NULL'}`,
  )
  return `${unlisted}
    UNION ALL SELECT * FROM (${select(columns, `${source} AND listed_at = ?1 AND id > ?2`)} ORDER BY name LIMIT ?3)
    UNION ALL SELECT * FROM (${select(columns, `${source} AND listed_at < min(?1, ${STREAMING})`)} ORDER BY time DESC, name LIMIT ?3)`
}

/** Needs no index while each header has its row, so that repair can list a file whose indexes are damaged. */
function listAll(sql: Connection): SessionRow[] {
  const rows = sql.all<SessionRow>(
    `SELECT ${LOG}, id, ${textsOf(sql, 'logs')} FROM logs NOT INDEXED WHERE id IS NOT NULL ORDER BY updated_at DESC, id`,
  )
  const byId = Map.groupBy(rows, ({ id }) => id)
  const headers = sql.get<{ count: number }>('SELECT count(*) AS count FROM headers')?.count
  if (byId.size === rows.length && rows.length === headers) return rows
  // Damage may repeat a row, or give it another session's id.
  const chosen = new Set(Array.from(byId.values(), (alike) => alike.find(infoOf) ?? alike[0]))
  const indexed = sql.all<{ id: string }>(`SELECT DISTINCT id FROM ${FIRST.byId} WHERE id IS NOT NULL`)
  const hidden = indexed.filter(({ id }) => !byId.has(id)).map(({ id }) => ({ id, header: null }) as SessionRow)
  return [...rows.filter((row) => chosen.has(row)), ...hidden]
}
