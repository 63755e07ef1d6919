import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { startSession } from '../../src/index.ts'
import { backends, pathOf } from '../support/backends.ts'
import { runSql } from '../support/sqlite.ts'

export const localBackends = backends.filter(({ name }) => /^(packed|rows|jsonl)/.test(name))

/** Every file of a local store, and every file beside it. */
export function filesOf(location) {
  const entries = readdirSync(dirname(pathOf(location)), { recursive: true, withFileTypes: true })
  return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name))
}

/** A session with a finished turn for each prompt. It stays open. */
export async function chat(store, header, prompts) {
  const session = await startSession(store, header)
  for (const prompt of prompts) {
    session.addUserMessage(prompt)
    session.addAssistantMessage(`Done: ${prompt}`)
    session.endTurn()
  }
  await session.flush()
  return session
}

const logOf = (location, id) => filesOf(location).find((path) => path.includes(join(id, 'session.jsonl')))
const keyOf = (id) => `(SELECT log FROM logs WHERE id = '${id}')`

/** Damages the events of a session of at least three, on a backend whose logs are not zstd. */
export function breakLog(backend, location, id) {
  if (backend.name === 'packed')
    runSql(location, `UPDATE blocks SET bytes = unhex(hex(bytes) || '00') WHERE place >> 36 = ${keyOf(id)}`)
  else if (backend.name === 'rows') runSql(location, `DELETE FROM events WHERE session_id = '${id}' AND seq = 1`)
  else writeFileSync(logOf(location, id), readFileSync(logOf(location, id), 'utf8').replace('"seq":1,', '"seq":1,,'))
}

export function breakHeader(backend, location, id) {
  if (backend.name === 'packed') runSql(location, `UPDATE headers SET header = 'x' WHERE log = ${keyOf(id)}`)
  else if (backend.name === 'rows') runSql(location, `UPDATE sessions SET version = -1 WHERE id = '${id}'`)
  else writeFileSync(logOf(location, id), 'no header\n')
}
