// Stores three events. On cue it appends two more, and on the next it closes. With `block`, it never yields again.
import { openStore } from '../../../src/open.ts'
import { events } from '../events.ts'
import { cue, input, say } from './parent.ts'

const store = await openStore(input.location, input.options)
const writer = await store.create({ id: input.id })
await writer.append(events(0, 3))
say('holding')
if (input.block) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000)
await cue()
await writer.append(events(3, 5))
say('appended')
await cue()
await store.close()
