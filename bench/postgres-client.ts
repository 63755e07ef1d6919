// A client process of the PostgreSQL case. It is sent its sessions once, and writes them each time it is told where.
import { on } from 'node:events'
import pg from 'pg'
import { replay } from './contenders.ts'

// The build, as users run it. From source, each sealing thread would first have to strip the types.
const { openStore } = await import(new URL('../dist/index.js', import.meta.url).href)

const RECORDS = `INSERT INTO events SELECT $1, * FROM json_to_recordset($2)
  e(seq integer, time bigint, type text, data jsonb, "sourceEventSeqs" jsonb, "surfaceOp" jsonb)`

/** Two ways to insert a batch as a row for each event. */
const inserts = {
  /** The usual one, which query builders make: a list of VALUES. */
  jsonb(id, events) {
    const values = [id]
    const rows = events.map(({ seq, time, type, data, sourceEventSeqs, surfaceOp }) => {
      const row = [seq, time, type, ...[data, sourceEventSeqs, surfaceOp].map((value) => JSON.stringify(value))]
      return `($1, ${row.map((value) => `$${values.push(value)}`)})`
    })
    return { text: `INSERT INTO events VALUES ${rows}`, values }
  },
  /** The quickest that we know: one statement, prepared once a connection, which unpacks the batch's JSON. */
  'tuned jsonb': (id, events) => ({ name: 'append', text: RECORDS, values: [id, JSON.stringify(events)] }),
}

/** Spared validation, ownership and a head, and its commits wait for no connection. */
function openJsonb(url, connections, insert) {
  const pool = new pg.Pool({ connectionString: url, max: connections })
  async function create(header) {
    await pool.query('INSERT INTO sessions VALUES ($1, $2)', [header.id, header])
    return { append: (events) => pool.query(insert(header.id, events)), async close() {} }
  }
  return { create, close: () => pool.end() }
}

let sessions = []
process.send('started')
for await (const [message] of on(process, 'message', { close: ['disconnect'] })) {
  if (message.sessions) sessions = message.sessions
  else {
    const { name, url } = message
    await replay(name in inserts ? openJsonb(url, sessions.length, inserts[name]) : await openStore(url), sessions)
  }
  process.send('done')
}
