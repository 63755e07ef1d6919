// Writes a session on a small disk that is full for a while, and says what each step came to.
import { randomBytes } from 'node:crypto'
import { rmSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { openStore, startSession } from '../../../src/index.ts'
import { input, say } from './parent.ts'

const outcome = (call) => call.then(() => 'done').catch((error) => error.code)
const ballast = join(input.disk, 'ballast')
const store = await openStore(input.location, input.options)
const [stored, unstored] = [await startSession(store, { id: 'stored' }), await startSession(store, { id: 'unstored' })]
const retitle = (session, n) =>
  session.append('session/title', { title: `${n}`, noise: randomBytes(1e5).toString('hex') })
const titles = async (reader, id) => (await reader.read(id)).map(({ data }) => data.title).join()

retitle(stored, 0)
await stored.flush()
// A little room is left, so that a write fails part of the way through.
await writeFile(`${ballast}-spare`, Buffer.alloc(32_768))
say(await outcome(writeFile(ballast, Buffer.alloc(input.bytes))))
rmSync(`${ballast}-spare`)
for (const n of [1, 2]) {
  for (const session of [stored, unstored]) {
    retitle(session, n)
    say(await outcome(session.flush()))
  }
}
say([await titles(store, 'stored'), (await store.list()).sessions.length])

rmSync(ballast)
for (const session of [stored, unstored]) await session.close()
await store.close()
const later = await openStore(input.location, input.options)
say([await titles(later, 'stored'), await titles(later, 'unstored')])
await later.close()
