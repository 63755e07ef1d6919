// A client process of the PostgreSQL case. It is sent its sessions once, and writes them each time it is told where.
import { on } from 'node:events'
import pg from 'pg'
import { openStore } from '../src/index.ts'
import { replay } from './contenders.ts'

// Prepared once a connection, whatever the size of a batch. That is quicker than a list of VALUES.
const INSERT = `INSERT INTO events SELECT $1, * FROM json_to_recordset($2)
  e(seq integer, time bigint, type text, data jsonb, "sourceEventSeqs" jsonb, "surfaceOp" jsonb)`

/** The usual design. It is spared validation, ownership and a head, and commits wait for no connection. */
function openJsonb(url, connections) {
  const pool = new pg.Pool({ connectionString: url, max: connections })
  async function create(header) {
    await pool.query('INSERT INTO sessions VALUES ($1, $2)', [header.id, header])
    const append = (events) => pool.query({ name: 'append', text: INSERT, values: [header.id, JSON.stringify(events)] })
    return { append, async close() {} }
  }
  return { create, close: () => pool.end() }
}

let sessions = []
process.send('started')
for await (const [message] of on(process, 'message', { close: ['disconnect'] })) {
  if (message.sessions) sessions = message.sessions
  else {
    const { name, url } = message
    await replay(name === 'jsonb' ? openJsonb(url, sessions.length) : await openStore(url), sessions)
  }
  process.send('done')
}
