// Appends batches of `size` events until it is killed, and says the head after each.
import { openStore } from '../../../src/index.ts'
import { events } from '../events.ts'
import { input, say } from './parent.ts'

const store = await openStore(input.location, input.options)
const writer = await store.create({ id: input.id })
// The deadline only ends a process whose parent has gone.
while (performance.now() < 120_000) {
  const head = writer.nextSeq + input.size
  await writer.append(events(writer.nextSeq, head), { summary: { head } })
  say(head)
}
