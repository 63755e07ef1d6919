import { createWriteStream } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { describe, expect, test } from 'vitest'
import { ZipFile } from 'yazl'
import { ByteWriter } from '../../src/codec/bytes.ts'
import { Form, stamp } from '../../src/codec/envelope.ts'
import { openStore } from '../../src/index.ts'
import { frame, HEADER_LINE, lines, note, put } from '../jsonl/logs.ts'
import { events, failure, storeSession } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { otherProgram } from '../support/sqlite.ts'
import { isLongRun } from './campaign.ts'
import { CAP_MIB, runCapped } from './capped.ts'

const MiB = 2 ** 20
const BLOCK_BYTES = 128 * 1024
const START = `${lines([HEADER_LINE])}{"type":"note","seq":0,"time":1,"data":`

/** One zstd frame of the parts, where `[character, MiB]` takes 32 bytes for each MiB. */
function inflating(...parts) {
  const header = (type, size, isLast = 0) => Buffer.from(Uint32Array.of(size * 8 + type * 2 + isLast).buffer, 0, 3)
  const blocks = parts.map((part) =>
    typeof part === 'string'
      ? Buffer.concat([header(0, Buffer.byteLength(part)), Buffer.from(part)])
      : Buffer.alloc(part[1] * 32, Buffer.concat([header(1, BLOCK_BYTES), Buffer.from(part[0])])),
  )
  return Buffer.concat([Buffer.from('28b52ffd0038', 'hex'), ...blocks, header(0, 0, 1)])
}

function rootOf(bytes) {
  const root = scratch()
  put(join(root, '_no-cwd', 's', 'session.jsonl.zstd'), bytes)
  return root
}

const citing = (sourceEventSeqs) => inflating(lines([HEADER_LINE, { ...note(0), sourceEventSeqs }]))
const LOGS = {
  'a line of 64 GiB': () => inflating(`${START}"`, ['a', 65_536]),
  'a range of 2^40 seqs': () => citing([[0, 2 ** 40]]),
  'a thousand ranges of a million seqs': () => citing(Array(1000).fill([0, 1e6])),
  'an event 31 million levels deep': () => inflating(START, ['[', 30], [']', 30], '}\n'),
}

async function zipOf(gibibytes) {
  const [zip, path] = [new ZipFile(), join(scratch(), 'export.zip')]
  const text = Readable.from([Buffer.from(`${START}"`), ...Array(gibibytes * 1024).fill(Buffer.alloc(MiB, 'a'))])
  zip.addReadStream(text, 'session.jsonl', { compressionLevel: 1 })
  zip.end()
  await pipeline(zip.outputStream, createWriteStream(path))
  return path
}

/** A packed file with one block, whose checksum is right and whose index of `claimed` bytes inflates to 8 GiB. */
async function packedWith(claimed) {
  const path = join(scratch(), 'agent.db')
  await using store = await openStore(path)
  await storeSession(store, 's', events(0, 1))
  const [head, index] = [new ByteWriter(), inflating(['a', 8192])]
  for (const count of [0, 0, 0, 0, Form.sealed, 1, claimed, 0, 0, 0, index.length, 0, 0, 0]) head.count(count)
  const block = Buffer.concat([head.view(), index])
  const database = otherProgram(path)
  stamp(block, database.prepare('SELECT salt FROM logs').get().salt, 0)
  database.prepare('UPDATE blocks SET bytes = ?').run(block)
  database.close()
  return path
}

/** A `rows` file in which another program has written `sql`, where `?` is text that nests 8 million levels. */
async function rowsWith(sql) {
  const location = `rows:${join(scratch(), 'agent.db')}`
  await using store = await openStore(location)
  await storeSession(store, { id: 's', own: 1 }, events(0, 2))
  const database = otherProgram(location)
  database.prepare(sql).run('['.repeat(8 * MiB) + ']'.repeat(8 * MiB))
  database.close()
  return location
}

async function expectRefused(calls) {
  const said = await runCapped('meet-limits', calls, 10 * calls.length)
  expect(said.map(({ outcome, stored }, at) => [calls[at].what, outcome, stored])).toEqual(
    calls.map(({ what, code = 'LIMIT_EXCEEDED' }) => [what, `TurnkeepError ${code}`, 0]),
  )
  const { peakMiB } = said.at(-1)
  expect(peakMiB).toBeLessThan(CAP_MIB)
  if (isLongRun) console.log(`limits: ${calls.length} refused, peak ${peakMiB} MiB`)
}

describe.runIf(process.platform === 'linux')('under a cap of 512 MiB', () => {
  test.each(isLongRun ? ['read', 'import'] : ['read'])('%s refuses small logs that stand for too much', (call) =>
    expectRefused(
      Object.entries(LOGS).map(([what, bytes]) => ({
        what,
        call,
        argument: `${call === 'read' ? 'jsonl:' : ''}${rootOf(bytes())}`,
      })),
    ),
  )

  test('a block that inflates, a value that doubles at each level and a huge header are refused', async () => {
    const header = inflating('{"type":"session","version":0,"id":"s","createdAt":1,"own":', ['[', 30], [']', 30], '}\n')
    await expectRefused([
      { what: 'an honest block', call: 'read', argument: await packedWith(2 ** 33), code: 'CORRUPT' },
      { what: 'a block that claims less', call: 'read', argument: await packedWith(MiB), code: 'CORRUPT' },
      { what: 'a header', call: 'import', argument: rootOf(header) },
      { what: 'a value', call: 'append' },
    ])
  })

  test('a deep row is refused, and does not pass for a torn tail', async () => {
    const [event, header] = [
      'UPDATE events SET data = ? WHERE seq = 1',
      'UPDATE turnkeep_session_fields SET fields = ?',
    ]
    await expectRefused([
      { what: 'an event', call: 'read', argument: await rowsWith(event) },
      { what: 'a header', call: 'read', argument: await rowsWith(header), code: 'CORRUPT' },
    ])
  })

  test('a line whose brackets only nest because it lost a quote is damaged, not past a limit', async () => {
    const line = JSON.stringify({ ...note(0), data: '\u001b[1m'.repeat(5000) }).replace('"data":"', '"data":')
    await using store = await openStore(
      `jsonl:${rootOf(inflating(`${lines([HEADER_LINE])}${line}\n`, lines([note(1)])))}`,
    )
    await expect(store.read('s')).rejects.toMatchObject(failure('CORRUPT', { seq: 0 }))
  })

  test.each([
    ['is not a session header', (log) => JSON.stringify(log)],
    ['is not JSON', (log) => lines(log).replaceAll('\n', '\r')],
  ])('a long file of one line that %s is told so', async (problem, spell) => {
    const text = spell([HEADER_LINE, { ...note(0), data: 'a'.repeat(3 * MiB) }])
    await using store = await openStore(`jsonl:${rootOf(frame(text))}`)
    expect((await store.list()).unreadable).toMatchObject([{ reason: expect.stringContaining(problem) }])
  })

  test('a long line at the limit of nesting is read, whatever brackets its strings hold', async () => {
    const data = JSON.parse(`${'['.repeat(256)}${JSON.stringify(`\\"${'['.repeat(MiB)}\\`)}${']'.repeat(256)}`)
    await using store = await openStore(`jsonl:${scratch()}`)
    await storeSession(store, 's', [{ ...note(0), data }, note(1)])
    expect(await store.read('s')).toEqual([{ ...note(0), data }, note(1)])
  })

  test.runIf(isLongRun)('import refuses an archive that inflates to 2 GiB', async () => {
    await expectRefused([{ what: 'an archive', call: 'import', argument: await zipOf(2) }])
  })
})
