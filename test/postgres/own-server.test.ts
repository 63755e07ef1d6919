import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { isPostgresEngine } from '../../src/backends/postgres/sql.ts'
import { openStore } from '../../src/index.ts'
import { backed } from '../../src/store/backed-store.ts'
import { openForTest } from '../support/backends.ts'
import { events, failure, take } from '../support/events.ts'
import { canMount, runSql } from '../support/postgres/server.ts'
import { hasPostgres, ownPostgres } from '../support/postgres/shared.ts'
import { scratch } from '../support/scratch.ts'

function certificate(address) {
  const folder = scratch()
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test'
  execFileSync('openssl', [...args.split(' '), '-addext', `subjectAltName=IP:${address}`], {
    cwd: folder,
    stdio: 'pipe',
  })
  const path = join(folder, 'cert')
  return { path, cert: readFileSync(path), key: readFileSync(join(folder, 'key')) }
}

async function isEncrypted(location) {
  const store = await openForTest(location)
  const { engine } = await backed(store).use(async (backend) => backend)
  expect(isPostgresEngine(engine)).toBe(true)
  return (await engine.sql.query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()'))[0].ssl
}

describe.runIf(hasPostgres)('a server', () => {
  test('that is killed under writers and a follower loses nothing, even with synchronous_commit off', async () => {
    const settings = {
      synchronous_commit: 'off',
      wal_writer_delay: '10s',
      default_transaction_isolation: 'serializable',
    }
    const server = await ownPostgres({ settings })
    const store = await openForTest(server.url)
    const writers = await Promise.all(['a', 'b', 'c', 'd'].map((id) => store.create({ id })))
    const follower = store.follow('a')[Symbol.asyncIterator]()
    const first = follower.next()
    let isDone = false
    const streams = writers.map(async (writer) => {
      while (!isDone) await writer.append(events(writer.nextSeq, writer.nextSeq + 10))
    })
    const progress = async () => {
      const goal = writers[0].nextSeq + 200
      await Promise.race([...streams, expect.poll(() => writers[0].nextSeq, { timeout: 60_000 }).toBeGreaterThan(goal)])
    }
    for (const _round of [1, 2]) {
      await progress()
      await server.kill()
      await server.start()
    }
    await progress()
    isDone = true
    await Promise.all(streams)
    for (const { header, nextSeq } of writers) expect(await store.read(header.id)).toEqual(events(0, nextSeq))
    const { nextSeq } = writers[0]
    expect([(await first).value, ...(await take(follower, nextSeq - 1))]).toEqual(events(0, nextSeq))
  })

  test.runIf(canMount())('with a full disk fails an append with STORAGE_FULL, and later stores it once', async () => {
    const server = await ownPostgres({ smallDiskBytes: 2 * 1024 * 1024 })
    await runSql(server.url, `CREATE TABLESPACE small LOCATION '${join(server.folder, 'small')}'`)
    const store = await openForTest(`${server.url}?options=-c%20default_tablespace%3Dsmall`)
    const log = events(0, 2, () => ({ data: randomBytes(100_000).toString('base64') }))
    const writer = await store.create({ id: 's' })
    await writer.append(log.slice(0, 1))
    await runSql(server.url, 'CREATE TABLE ballast (n integer) WITH (autovacuum_enabled = off) TABLESPACE small')
    await expect(runSql(server.url, 'INSERT INTO ballast SELECT generate_series(1, 1e6)')).rejects.toThrow('No space')
    await expect(writer.append(log.slice(1))).rejects.toMatchObject(failure('STORAGE_FULL'))
    expect(await store.read('s')).toEqual(log.slice(0, 1))
    await runSql(server.url, 'DROP TABLE ballast')
    await writer.append(log.slice(1))
    expect(await store.read('s')).toEqual(log)
  })

  test('with a certificate is met as the URL says', async () => {
    const [own, stranger] = [certificate('127.0.0.1'), certificate('127.0.0.1')]
    const { url } = await ownPostgres({
      files: { cert: own.cert, key: own.key },
      settings: { ssl: 'on', ssl_cert_file: '../cert', ssl_key_file: '../key' },
    })
    // The certificate does not cover this name for the same server.
    const misnamed = url.replace('127.0.0.1', 'localhost')
    expect(await isEncrypted(`${url}?sslmode=disable`)).toBe(false)
    for (const location of [
      url,
      `${url}?sslmode=require&channel_binding=require`,
      `${url}?sslmode=verify-full&sslrootcert=${own.path}`,
      `${misnamed}?sslmode=verify-ca&sslrootcert=${own.path}`,
    ]) {
      expect(await isEncrypted(location)).toBe(true)
    }
    for (const location of [
      `${url}?sslmode=verify-full`,
      `${url}?sslmode=require&sslrootcert=${stranger.path}`,
      `${misnamed}?sslmode=verify-full&sslrootcert=${own.path}`,
    ]) {
      const refusal = failure('STORAGE_FAILED', { message: expect.stringContaining('Check sslmode') })
      await expect(openStore(location)).rejects.toMatchObject(refusal)
    }
    onTestFinished(() => vi.unstubAllEnvs())
    vi.stubEnv('PGSSLROOTCERT', stranger.path)
    await expect(openStore(`${url}?sslmode=require`)).rejects.toThrow('Check sslmode')
    expect(await isEncrypted(`${url}?sslmode=require&sslrootcert=${own.path}`)).toBe(true)
  })
})
