// Gives the library input that is far past its limits, and says what each call came to.
import { readFileSync } from 'node:fs'
import { importSessions, openStore } from '../../../src/index.ts'
import { event } from '../events.ts'
import { input, say } from './parent.ts'

const store = await openStore(':memory:')
const writer = await store.create({ id: 'w' })
let doubling = [0]
for (let level = 0; level < 60; level++) doubling = [doubling, doubling]

const CALLS = {
  async read(location) {
    await using source = await openStore(location, { readOnly: true })
    await source.read('s')
  },
  async import(path) {
    const [{ error }] = await importSessions(store, path)
    if (error) throw error
  },
  append: () => writer.append([event(0, { data: doubling })]),
}

for (const { call, argument } of input) {
  const outcome = await CALLS[call](argument).then(
    () => 'done',
    ({ name, code }) => `${name} ${code}`,
  )
  const peakMiB = Math.ceil(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] / 1024)
  say({ outcome, stored: (await store.list()).sessions.length, peakMiB })
}
await store.close()
