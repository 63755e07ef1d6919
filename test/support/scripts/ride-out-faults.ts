// Writes a session in phases, repeating each call that fails, and says every failure. A `chdir` marks each phase.
import { openStore, resumeSession, startSession } from '../../../src/index.ts'
import { input, say } from './parent.ts'

let phase = ''
const report = (kind, { name, code, message }) => say({ phase, kind, name, code, message })
process.on('warning', (warning) => warning.name !== 'ExperimentalWarning' && report('warning', warning))

function enter(next) {
  phase = next
  say({ entered: phase })
  process.chdir(input.folder)
}

async function insist(call) {
  for (let tries = 1; ; tries++) {
    try {
      return await call()
    } catch (error) {
      report('error', error)
      if (tries === 10) throw error
    }
  }
}

/** What was flushed is safe, whatever becomes of closing. */
const close = (thing) => thing.close().catch((error) => report('error', error))

let count = 0
function add(session, padding = '') {
  session.append('session/title', { title: `${count++}`, padding })
  return insist(() => session.flush())
}

enter('open')
const store = await insist(() => openStore(input.location, input.options))
enter('create')
const session = await insist(() => startSession(store, { id: 's' }))
await add(session)
enter('stream')
for (const _ of [1, 2, 3]) await add(session)
enter('large')
await add(session, 'Enough to start a seal. '.repeat(39_000))
enter('seal')
await close(session)
enter('resume')
await add(await insist(() => resumeSession(store, 's')))
enter('read')
say({ titles: (await insist(() => store.read('s'))).map(({ data }) => data.title).join() })
enter('close')
await close(store)
