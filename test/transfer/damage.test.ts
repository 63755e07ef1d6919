import { cpSync, renameSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { importSessions } from '../../src/index.ts'
import { openForTest } from '../support/backends.ts'
import { failure } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import {
  contents,
  flipped,
  frame,
  imported,
  lines,
  logFile,
  plainLog,
  put,
  putLog,
  recordsIn,
  turns,
  zstdLog,
} from './logs.ts'

const batches = turns(3)
const events = batches.flat()
const text = plainLog('s', events)
const zstd = zstdLog('s', ...batches)
const lastFrame = zstdLog('s', ...batches.slice(0, 2)).length
const joined = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)))

test.each([
  ['no last newline', text.trimEnd()],
  ['one frame', frame(text)],
  ['zstd -d run in place', text, 'session.jsonl.zstd'],
  ['zstd under a plain name', zstd],
  ['any other name', text, 'notes'],
  ['a byte order mark', `\ufeff${text}`],
  ['CRLF', text.replaceAll('\n', '\r\n')],
  ['blank lines', `\n \n${text.replaceAll('\n', '\n\n')}\t\n`],
])("%s gives the clean file's events", async (_, bytes, name = undefined) => {
  const { store, result } = await imported(logFile(bytes, name))
  expect(result).toMatchObject({ outcome: 'imported' })
  expect(await contents(store)).toEqual({ s: events })
})

describe('a torn tail costs no complete record, and counts as whole', () => {
  test.each([
    ['a cut line', text.slice(0, -9), 32, true],
    ['a cut line that an editor ended', `${text.slice(0, -9)}\n`, 32, true],
    ['a cut frame', zstd.subarray(0, lastFrame + 30), 22, true],
    ['a frame cut in its magic bytes', zstd.subarray(0, lastFrame + 2), 22, true],
    ['a frame cut in its checksum', zstd.subarray(0, -2), 33, true],
    ['a frame that ends in zeros', joined(zstd.subarray(0, lastFrame + 30), Buffer.alloc(4096)), 22, true],
    ['zeros after a frame', joined(zstd, Buffer.alloc(512)), 33, false],
    ['zeros after a line', joined(text, Buffer.alloc(512)), 33, false],
  ])('%s', async (_, bytes, count, isSetAside) => {
    const { store, result } = await imported(logFile(bytes))
    expect(result).toMatchObject({ outcome: 'salvaged', damage: { seq: count, isWhole: true } })
    expect(result.damage.setAside !== undefined).toBe(isSetAside)
    expect(await contents(store)).toEqual({ s: events.slice(0, count) })
  })
})

test('no flipped bit in the last frame passes for a torn tail', async () => {
  const store = await openForTest(':memory:')
  const path = logFile('')
  // Every bit of its headers, which give its length, and some of what follows.
  for (let bit = lastFrame * 8; bit < zstd.length * 8; bit += bit < (lastFrame + 12) * 8 ? 1 : 97) {
    put(path, flipped(zstd, bit >> 3, 1 << (bit & 7)))
    const [{ sessions, damage }] = await importSessions(store, path, { dryRun: true })
    if (sessions[0].events < 33) expect(damage, `bit ${bit - lastFrame * 8}`).toMatchObject({ seq: 22, isWhole: false })
  }
})

describe('after a hole in the middle, the prefix imports and the rest is set aside', () => {
  const around = (line) => joined(plainLog('s', batches[0]), line, lines(batches[2]))
  test.each([
    ['a bad frame', flipped(zstd, lastFrame - 20), /frame at byte \d+ is damaged/],
    ['a missing seq', zstdLog('s', batches[0], batches[2]), /seq 11 is missing, and 22 follows/],
    ['a broken line', around('{"type":\n'), /line 13 is not JSON/],
    ['a line in Latin-1', around([0xe9, 10]), /line 13 is not UTF-8/],
    ['another header', around(plainLog('t', [])), /line 13 is a second header/],
    ['a record that is no event', around('{"seq":11}\n'), /line 13 is an event that/],
  ])('%s', async (_, bytes, reason) => {
    const { store, result } = await imported(logFile(bytes))
    expect(result.damage).toMatchObject({ seq: 11, reason: expect.stringMatching(reason), isWhole: false })
    expect(await contents(store)).toEqual({ s: batches[0] })
    expect(recordsIn(result.damage.setAside).filter((record) => !record.unreadable)).toEqual(batches[2])
  })

  test('bytes that do not read are set aside as they were', async () => {
    const bytes = flipped(zstd, lastFrame - 20)
    const [{ base64 }] = recordsIn((await imported(logFile(bytes))).result.damage.setAside)
    expect(Buffer.from(base64, 'base64')).toEqual(bytes.subarray(zstdLog('s', batches[0]).length, lastFrame))
  })
})

test('a .bak copy and a renamed project import once, under the id in the header', async () => {
  const root = scratch()
  const folder = dirname(putLog(root, 's', zstdLog('s', batches[0])))
  cpSync(folder, `${folder}.bak`, { recursive: true })
  putLog(root, 's', zstd)
  renameSync(join(root, '_no-cwd'), join(root, 'renamed'))
  const { store, results } = await imported(root)
  expect(results.map(({ outcome }) => outcome)).toEqual(['imported', 'present'])
  expect(await contents(store)).toEqual({ s: events })
})

test.each([
  ['a damaged header', flipped(zstd, 20), 'UNSUPPORTED_FORMAT', /frame at byte 0 is damaged/],
  ['an empty file', '', 'UNSUPPORTED_FORMAT', /it is empty/],
  ['CR alone', text.replaceAll('\n', '\r'), 'UNSUPPORTED_FORMAT', /line 1 is not JSON.*LF or CRLF/],
  ['a JSON array', JSON.stringify(events, null, 2), 'UNSUPPORTED_FORMAT', /line 1 is not JSON.*one JSON object a line/],
  ['prose', '# Notes\n', 'UNSUPPORTED_FORMAT', /line 1 is not JSON/],
  ['events without a header', lines(events), 'UNSUPPORTED_FORMAT', /line 1 is not a session header/],
  ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le'), 'UNSUPPORTED_FORMAT', /line 1 is not UTF-8.*save it as UTF-8/],
  ['a long id', plainLog('x'.repeat(513), []), 'LIMIT_EXCEEDED', /line 1 .*512/],
  [
    'deep nesting',
    `${text}{"type":"n","seq":33,"time":1,"data":${'['.repeat(300)}${']'.repeat(300)}}`,
    'LIMIT_EXCEEDED',
    /line 35 .*256/,
  ],
  [
    'an endless line',
    joined(zstd, ...Array(70).fill(frame('a'.repeat(1 << 20)))),
    'LIMIT_EXCEEDED',
    /line 35 is larger than 64 MiB/,
  ],
])('%s is named with its cause and stores nothing, while the others import', async (_, bytes, code, cause) => {
  const root = scratch()
  const path = putLog(root, 'b', bytes)
  for (const id of ['a', 'c']) putLog(root, id, zstdLog(id, events))
  const { store, results } = await imported(root)
  expect(results).toMatchObject([
    { outcome: 'imported' },
    { outcome: 'failed', error: failure(code) },
    { outcome: 'imported' },
  ])
  expect(results[1].error.message).toContain(path)
  expect(results[1].error.message).toMatch(cause)
  expect(await contents(store)).toEqual({ a: events, c: events })
})
