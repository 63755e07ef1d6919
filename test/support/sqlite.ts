import { DatabaseSync } from 'node:sqlite'
import { onTestFinished } from 'vitest'
import { backends, pathOf } from './backends.ts'

export const sqliteBackends = backends.filter(({ name }) => name === 'packed' || name === 'rows')

/** A plain connection, as another program would have. It is closed when the running test ends. */
export function otherProgram(location, options = {}) {
  const database = new DatabaseSync(pathOf(location), options)
  onTestFinished(() => void (database.isOpen && database.close()))
  return database
}

/** Runs SQL on a file as another program, and lets go of it. */
export function runSql(location, sql, options = {}) {
  const database = otherProgram(location, options)
  database.exec(sql)
  database.close()
}
