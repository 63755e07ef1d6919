import { expect, test } from 'vitest'
import { backends, freshStore } from '../support/backends.ts'
import { events } from '../support/events.ts'
import { hasBlocks, withoutOwners } from './model-backends.ts'

test.each(backends.filter(hasBlocks))(
  'on $name, a writer closes though a delete has cut its log down to what a fork needs',
  async (backend) => {
    const { store, reopen, location } = await freshStore(backend)
    const log = events(0, 4, (seq) => ({ data: `${seq}`.repeat(5000) }))
    const writer = await store.create({ id: 'parent' })
    for (const event of log) await writer.append([event])
    const other = await reopen()
    await (await other.fork('parent', { id: 'fork', at: 2 })).close()
    await withoutOwners(backend, location, () => other.delete('parent'))
    await writer.close()
    expect(await other.read('fork')).toEqual(log.slice(0, 2))
  },
  20_000,
)
