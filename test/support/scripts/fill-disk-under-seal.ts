// Fills a small disk between an append and the seal that it starts.
import assert from 'node:assert'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { openStore } from '../../../src/index.ts'
import { openDatabase } from '../../../src/system/sqlite-driver.ts'
import { event } from '../events.ts'
import { input, say } from './parent.ts'

const ballast = join(input.disk, 'ballast')
const store = await openStore(input.location)
const writer = await store.create({ id: 's' })
const log = [1, 460_000, 40_000].map((bytes, seq) => event(seq, { data: randomBytes(bytes).toString('hex') }))
const read = async () => (await store.read('s')).map(({ data }) => log.findIndex((one) => one.data === data))

// Without a loose block before it, the large event would be sealed before it is stored.
await writer.append([log[0]])
await writer.append([log[1]])
// The seal cannot be stored until this thread yields. It would fit into the store's reserve, so that goes too.
rmSync(`${input.location}-locks/reserve`)
assert.throws(() => writeFileSync(ballast, Buffer.alloc(input.bytes)), { code: 'ENOSPC' })
const [warning] = await once(process, 'warning')
say({ warning: warning.code, read: await read() })

rmSync(ballast)
await writer.append([log[2]])
await writer.close()
const loose = openDatabase(input.location).prepare("SELECT 1 FROM blocks WHERE substr(bytes, 5, 1) = x'00'")
say({ read: await read(), looseBlocks: loose.all().length })
await store.close()
