// Makes a store's files and folders read-only for a while, under live sessions, and says what each step came to.
import { execFileSync } from 'node:child_process'
import { openStore, startSession } from '../../../src/index.ts'
import { input, say } from './parent.ts'

const outcome = (call) => call.then(() => 'done').catch(({ name, code }) => `${name} ${code}`)
const open = (options = {}) => openStore(input.location, { ...input.options, ...options })
const chmod = (mode) => execFileSync('chmod', ['-R', mode, input.folder])
const titles = async (store, id) => (await store.read(id)).map(({ data }) => data.title).join()

const store = await open()
const session = await startSession(store, { id: 's' })
session.setTitle('0')
await session.flush()

chmod('a-w')
try {
  session.setTitle('1')
  say({ flush: await outcome(session.flush()), start: await outcome(startSession(store, { id: 'new' })) })
} finally {
  chmod('u+w')
}
for (const one of [session, await startSession(store, { id: 'new' })]) one.setTitle('2')
await store.close()

chmod('a-w')
try {
  const reader = await open({ readOnly: true })
  say({ s: await titles(reader, 's'), new: await titles(reader, 'new') })
  await reader.close()
  say({ write: await outcome(open().then((other) => other.open('s').finally(() => other.close()))) })
} finally {
  chmod('u+w')
}
const last = await open()
say({ write: await outcome(last.open('s')) })
await last.close()
