import { backends, freshStore } from '../support/backends.ts'
import { events, storeSession } from '../support/events.ts'
import { otherProgram } from '../support/sqlite.ts'

/** A rows store that holds `log` as session `s`, and another program's connection to it. */
export async function rowsStore(log = events(0, 6), { foreignKeys = true } = {}) {
  const fresh = await freshStore(backends.find(({ name }) => name === 'rows'))
  await storeSession(fresh.store, { id: 's', createdAt: 1 }, log)
  const other = otherProgram(fresh.location, { enableForeignKeyConstraints: foreignKeys })
  return { ...fresh, other, column: (sql) => other.prepare(sql).all().flatMap(Object.values) }
}

/** SQL that stores what `event(seq)` builds, as a program that knows only the two tables would. */
export const insertEvent = (id, seq, verb = 'INSERT') =>
  `${verb} INTO events VALUES ('${id}', ${seq}, 'note', ${events(seq, seq + 1)[0].time}, '{"text":"note ${seq}"}', NULL, NULL);`
