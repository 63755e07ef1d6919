// The methods of a `rows` file, which run beside it. Each is one transaction.

import { randomUUID } from 'node:crypto'
import type { LabelFilter } from '../../model/labels.ts'
import type { SessionUpdate } from '../../model/types.ts'
import type { ListQuery } from '../../store/backend.ts'
import type { StructureFault } from '../../store/upkeep.ts'
import { eraseWal } from '../shared/erase.ts'
import type { Connection } from '../sqlite/connection.ts'
import {
  type Append,
  append,
  type Copy,
  type Expected,
  fork,
  type Refusal,
  refusalOf,
  reheader,
  remove,
  update,
} from './changes.ts'
import type { HeaderRow } from './columns.ts'
import { erase } from './erase.ts'
import { eventPage, type PageQuery, verbatimPage } from './event-queries.ts'
import { Looks } from './looks.ts'
import { readMetadata } from './metadata.ts'
import { type RowsRewrite, rewrite } from './rewrite.ts'
import { headOf, listSessions, sessionStates, statSession } from './session-queries.ts'

export type Tables = Awaited<ReturnType<typeof connect>>

export async function connect(connection: Connection) {
  // SQLite's counters start afresh on each connection, so stamps of two connections must never look alike.
  const nonce = randomUUID()
  const looks = new Looks(connection)
  connection.database.exec('PRAGMA secure_delete = ON')
  const isSwept = await connection.whileBusy(() => connection.sweepGaps())

  function guarded<Change extends Expected>(change: Change, apply: (connection: Connection, change: Change) => void) {
    const refusal: Refusal | undefined = refusalOf(connection, change)
    looks.touch(change.id)
    if (!refusal) apply(connection, change)
    return refusal
  }

  return {
    /** The session and its head, as of one moment. */
    stat: (id: string, within?: LabelFilter) =>
      connection.read(() => ({ info: statSession(connection, id, within), head: headOf(connection, id, within) })),

    list: (query: ListQuery) => connection.read(() => listSessions(connection, query)),
    head: (id: string) => connection.read(() => headOf(connection, id)),

    page: (query: PageQuery) =>
      connection.read(() => ({ head: headOf(connection, query.id, query.within), rows: eventPage(connection, query) })),

    verbatim: (id: string, from: bigint, count?: number) =>
      connection.read(() => verbatimPage(connection, id, from, count)),

    append: (appends: Append[]) => connection.write(() => appends.map((change) => guarded(change, append))),
    fork: (copy: Copy) => connection.write(() => guarded(copy, fork)),

    cut: (expected: Expected, from: number) =>
      connection.write(() =>
        guarded(expected, () =>
          connection.run('DELETE FROM events WHERE session_id = ? AND seq >= ?', expected.id, from),
        ),
      ),

    update: (id: string, change: SessionUpdate, within: LabelFilter) =>
      connection.write(() => {
        looks.touch(id)
        return update(connection, id, change, within)
      }),

    remove: (id: string) =>
      connection.freeing(() =>
        connection.write(() => {
          looks.touch(id)
          return remove(connection, id)
        }),
      ),

    erase: () => erase(connection, isSwept),

    reheader: (changes: { id: string; header: HeaderRow }[]) =>
      connection.write(() => {
        for (const { id, header } of changes) {
          looks.touch(id)
          looks.touch(header.id)
          reheader(connection, id, header)
        }
      }),

    metadata: (id: string) => connection.read(() => readMetadata(connection, id)),

    rewrite: (changes: RowsRewrite[]) =>
      connection.write(() => {
        for (const change of changes) {
          looks.touch(change.header.id)
          rewrite(connection, change)
        }
      }),

    eraseWal: () => eraseWal(connection),

    /** Removes what a program with foreign keys off left of the sessions that it deleted. */
    dropOrphans: () =>
      connection.write(() => connection.run('DELETE FROM events WHERE session_id NOT IN (SELECT id FROM sessions)')),

    stamp: () => connection.read(() => `${nonce} ${connection.changeMark()}`),

    look: (since: string | undefined) => connection.read(() => looks.look(since)),

    versions: (ids: readonly string[]) =>
      connection.read(() => {
        const versions = new Map(sessionStates(connection, ids).map(({ id, version }) => [id, version]))
        return ids.map((id) => versions.get(id))
      }),

    sizes: (ids: readonly string[]) =>
      connection.read(() => ids.map((id) => connection.get<{ bytes: number }>(SESSION_BYTES, id)?.bytes ?? 0)),

    /** How many of a session's rows before `to` are there and hold JSON. */
    soundRows: (id: string, to: number) =>
      connection.read(() => connection.get<{ count: number }>(SOUND_ROWS, id, to)?.count ?? 0),

    /** Rows that no read reaches. */
    strayRows: () =>
      connection.read((): StructureFault[] =>
        connection
          .all<{ session: string }>('SELECT DISTINCT session_id AS session FROM events WHERE seq < 0')
          .map(({ session }) => ({ session, reason: 'it has rows with a seq below 0' })),
      ),
  }
}

const SOUND_ROWS = `
  SELECT count(*) AS count FROM events WHERE session_id = ? AND seq >= 0 AND seq < ? AND json_valid(data)`

/** The text of a session's rows, and 8 bytes for each integer. */
const SESSION_BYTES = `
  SELECT octet_length(id) + 16 + coalesce(octet_length(cwd), 0) + coalesce(octet_length(parent_session), 0) + (
    SELECT total(octet_length(session_id) + 16 + octet_length(type) + octet_length(data)
      + coalesce(octet_length(source_event_seqs), 0) + coalesce(octet_length(surface_op), 0))
    FROM events WHERE session_id = sessions.id
  ) AS bytes
  FROM sessions WHERE id = ?`
