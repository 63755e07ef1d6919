// The methods of an index's file, which run where the file is open. Most take the name of a section first.
import { randomUUID } from 'node:crypto'
import {
  type IndexChange,
  type IndexQuery,
  type IndexState,
  type Marked,
  ROW_BYTES,
} from '../../../store/search-index.ts'
import { type Connection, MEMORY } from '../connection.ts'
import { ERASURES, forget, write } from './changes.ts'
import { find } from './find.ts'
import { rewriteTerms } from './texts.ts'

const WAL_WAIT_MS = 2000
const SECTION = '(SELECT section FROM sections WHERE name = ?1)'
const SECTION_BYTES = `
  SELECT (SELECT total(octet_length(list) + ${ROW_BYTES}) FROM texts JOIN text_terms USING (text) WHERE section = ${SECTION})
    + (SELECT count(*) * ${ROW_BYTES} FROM entries JOIN places USING (entry) WHERE section = ${SECTION}) AS bytes`

export type IndexMethods = Awaited<ReturnType<typeof connect>>

export async function connect(sql: Connection) {
  // Losing the last commits to a power cut only means indexing them again. Emptying the WAL makes `forget` durable.
  sql.database.exec(
    'PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -16384',
  )
  const needsRebuilding = !(await sql.whileBusy(() => sql.sweepGaps())) && sql.path !== MEMORY
  const marks = (rest: string, ...values: string[]) =>
    sql.read(() => sql.all<Marked>(`SELECT id, mark FROM entries ${rest}`, ...values))
  return {
    async state(name: string): Promise<IndexState> {
      const create = () => {
        sql.run("INSERT INTO sections VALUES (NULL, ?, ?, 0, '') ON CONFLICT DO NOTHING", name, randomUUID())
        return stateOf(sql, name) as IndexState
      }
      return (await sql.read(() => stateOf(sql, name))) ?? sql.write(create)
    },
    marks: (name: string) => marks(`WHERE section = ${SECTION}`, name),
    allMarks: () => marks(''),
    entries: (name: string, ids: string[]) =>
      sql.read(() =>
        sql.all<Marked & { progress: string }>(
          `SELECT entries.id, mark, progress
           FROM json_each(?2) CROSS JOIN entries ON entries.id = value AND section = ${SECTION}`,
          name,
          JSON.stringify(ids),
        ),
      ),
    write: (name: string, change: IndexChange) => sql.write(() => write(sql, name, change)),
    find: (name: string, query: IndexQuery) =>
      sql.read(() => {
        const row = sql.get<{ section: number }>('SELECT section FROM sections WHERE name = ?', name)
        return row ? find(sql, row.section, query) : []
      }),
    sectionBytes: (name: string) => sql.read(() => sql.get<{ bytes: number }>(SECTION_BYTES, name)?.bytes ?? 0),
    /** False if another connection kept the WAL, and so the pages as they were, from being emptied. */
    async forget(ids: readonly string[]): Promise<boolean> {
      await sql.write(() => forget(sql, ids))
      if (needsRebuilding) await sql.change(() => sql.vacuum())
      return sql.drainWal(WAL_WAIT_MS)
    },
    rewriteTerms: () => sql.write(() => rewriteTerms(sql)),
  }
}

function stateOf(sql: Connection, name: string): IndexState | undefined {
  const query = `SELECT key, generation, note, ${ERASURES} AS erasures FROM sections WHERE name = ?`
  const state = sql.get<Omit<IndexState, 'unfinished'>>(query, name)
  const unfinished = sql.all<Marked>(`SELECT id FROM entries WHERE section = ${SECTION} AND (mark = '') = 1`, name)
  return state && { ...state, unfinished: unfinished.map(({ id }) => id) }
}
