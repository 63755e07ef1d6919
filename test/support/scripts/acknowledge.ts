// Writes in every way that promises durability, one at a time, and says so after each.
import { openStore } from '../../../src/index.ts'
import { events } from '../events.ts'
import { input, say } from './parent.ts'

const store = await openStore(input.location, input.options)
const grow = (writer, count, options = {}) => writer.append(events(writer.nextSeq, writer.nextSeq + count), options)

if (await store.stat('a')) {
  await grow(await store.open('a'), 1)
  say('append by the next process')
} else {
  const writer = await store.create({ id: 'a', cwd: '/work', own: 'field' })
  await grow(writer, 2)
  say('first append')
  await grow(writer, 2)
  say('append')
  await grow(writer, 500, { summary: { title: 'Kept' } })
  say('append with a summary')
  await Promise.all([grow(writer, 1), grow(writer, 1), grow(writer, 1)])
  say('queued appends')
  await writer.close()
  await grow(await store.open('a'), 1)
  say('append after sealing')
  await store.fork('a', { id: 'b', at: 3, cwd: '/elsewhere' })
  say('fork')
}
await store.close()
