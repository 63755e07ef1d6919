import { randomBytes } from 'node:crypto'
import { renameSync, rmSync, statSync } from 'node:fs'
import { backup } from 'node:sqlite'
import { describe, expect, test } from 'vitest'
import { freshStore, openForTest, pathOf } from '../support/backends.ts'
import { events, failure, take } from '../support/events.ts'
import { otherProgram, runSql, sqliteBackends } from '../support/sqlite.ts'

describe.each(sqliteBackends)('$name', (backend) => {
  /** A writer at seq 4, and a copy of its file from when it was at seq 2. */
  async function writerAndOlderCopy() {
    const fresh = await freshStore(backend)
    const path = pathOf(fresh.location)
    const copy = `${path}.copy`
    const writer = await fresh.store.create({ id: 'a' })
    await writer.append(events(0, 2))
    runSql(path, `VACUUM INTO '${copy}'`)
    await writer.append(events(2, 4))
    return { ...fresh, path, copy, writer }
  }

  async function expectLost(writer) {
    for (const _attempt of [1, 2]) {
      await expect(writer.append(events(4, 5))).rejects.toMatchObject(failure('OWNERSHIP_LOST'))
    }
  }

  test('a writer whose file was swapped for an older copy fails, and writes no hole', async () => {
    const { store, reopen, path, copy, writer } = await writerAndOlderCopy()
    for (const ending of ['-wal', '-shm']) rmSync(path + ending)
    renameSync(copy, path)
    await expectLost(writer)
    await store.close()
    expect(await (await reopen()).read('a')).toEqual(events(0, 2))
  })

  test('a writer whose file was restored in place fails, and writes no hole', async () => {
    const { store, reopen, path, copy, writer } = await writerAndOlderCopy()
    await backup(otherProgram(copy), path)
    await expectLost(writer)
    await store.close()
    expect(await (await reopen()).read('a')).toEqual(events(0, 2))
  })

  test('a writer whose file was removed fails', async () => {
    const { path, writer } = await writerAndOlderCopy()
    rmSync(path)
    await expectLost(writer)
  })

  test('a writer whose lock was removed gives way to the next', async () => {
    const { reopen, path, writer } = await writerAndOlderCopy()
    rmSync(`${path}-locks`, { recursive: true })
    const other = await reopen()
    const next = await other.open('a')
    await expectLost(writer)
    await next.append(events(4, 6))
    expect(await other.read('a')).toEqual(events(0, 6))
  })

  test('an append waits for a lock while the store goes on reading', async () => {
    const { store, path, writer } = await writerAndOlderCopy()
    const holder = otherProgram(path, { timeout: 5000 })
    holder.exec('BEGIN IMMEDIATE')
    const appending = writer.append(events(4, 5))
    expect(await store.read('a')).toEqual(events(0, 4))
    holder.exec('COMMIT')
    await appending
    expect(await store.read('a')).toEqual(events(0, 5))
  })

  test('an append that fails on a lock rejects those behind it, and the writer goes on', async () => {
    const location = await backend.location()
    const store = await openForTest(location, { timeoutMs: 30 })
    const writer = await store.create({ id: 'a' })
    await writer.append(events(0, 1))
    const holder = otherProgram(location, { timeout: 5000 })
    holder.exec('BEGIN IMMEDIATE')
    const results = await Promise.allSettled(events(1, 4).map((one) => writer.append([one])))
    expect(results.map(({ reason }) => reason?.code)).toEqual(Array(3).fill('STORAGE_FAILED'))
    expect(writer.nextSeq).toBe(1)
    holder.exec('COMMIT')
    await writer.append(events(1, 4))
    expect(await store.read('a')).toEqual(events(0, 4))
  })

  test('the WAL stays bounded while a reader sits in the middle of its pages', async () => {
    const { store, reopen, location } = await freshStore(backend)
    const writer = await store.create({ id: 'a' })
    const appendNoise = () =>
      writer.append(
        events(writer.nextSeq, writer.nextSeq + 1, () => ({ data: randomBytes(2 ** 19).toString('base64') })),
      )
    for (let n = 0; n < 8; n++) await appendNoise()
    const pages = (await reopen()).pages('a')[Symbol.asyncIterator]()
    expect((await take(pages, 1))[0].length).toBeLessThan(8)
    for (let n = 0; n < 40; n++) await appendNoise()
    expect(statSync(`${pathOf(location)}-wal`).size).toBeLessThan(16 * 2 ** 20)
  })
})
