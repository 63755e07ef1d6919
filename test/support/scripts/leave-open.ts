// Stores two events and closes nothing. On exit, says for how many milliseconds the process lingered.
import { openStore } from '../../../src/index.ts'
import { events } from '../events.ts'
import { input, say } from './parent.ts'

const store = await openStore(input.location, input.options)
const writer = await store.create({ id: input.id })
for (const seq of [0, 1]) await writer.append(events(seq, seq + 1))
const doneAt = performance.now()
process.on('exit', () => say(performance.now() - doneAt))
