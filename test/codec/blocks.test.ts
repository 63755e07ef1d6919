import fc from 'fast-check'
import { expect, test } from 'vitest'
import { bundle, unbundle } from '../../src/codec/bundle.ts'
import { BlockDecoder, decodeBlock, decodePieces } from '../../src/codec/decode.ts'
import { encodeBlocks } from '../../src/codec/encode.ts'
import { Form, isIntact, stamp, unwrap } from '../../src/codec/envelope.ts'
import { checkAndFindRuns, findRuns, mergeRuns } from '../../src/codec/find-runs.ts'
import { expandRun, sameEvents } from '../../src/codec/run.ts'
import { seal } from '../../src/codec/seal.ts'
import { isRun, samePieces } from '../../src/codec/verbatim.ts'
import { checkBatch, eventChecker } from '../../src/model/validate.ts'
import { blockEvents } from '../packed/plain-decoder.ts'
import { anyBatches, anyLog } from '../support/arbitraries.ts'
import { event, events, failure } from '../support/events.ts'

const SALT = 0xfedcba98

function blocksOf(log, form = Form.loose, maxWeight = Infinity) {
  const blocks = encodeBlocks(findRuns(log), form, maxWeight)
  for (const { start, bytes } of blocks) stamp(bytes, SALT, start)
  return blocks
}

const decoded = (blocks) => blocks.flatMap(({ start, bytes }) => decodeBlock(unwrap(bytes), start))
/** As text, so that the order of keys counts. */
const exactly = (log) => log.map(({ type, seq, time, ...body }) => JSON.stringify([type, seq, time, body]))
const deltas = (from, to) => events(from, to, (seq) => ({ type: 'delta', data: { at: [1], text: `w${seq % 10}` } }))

test('any events decode as they were, with our decoder and with one that follows the manual', () => {
  const anyWeight = fc.constantFrom(1, 200, Infinity)
  const property = fc.property(anyLog, fc.constantFrom(Form.loose, Form.sealed), anyWeight, (log, form, maxWeight) => {
    const blocks = blocksOf(log, form, maxWeight)
    expect(exactly(decoded(blocks))).toEqual(exactly(log))
    expect(exactly(blocks.flatMap(({ start, bytes }) => blockEvents(bytes, SALT, start)))).toEqual(exactly(log))
  })
  fc.assert(property, { numRuns: 300 })
})

test('sealing any batches keeps their events, up to where they are cut', () => {
  const property = fc.property(anyBatches, fc.option(fc.integer({ min: 1, max: 60 })), (batches, cutAt) => {
    const log = batches.flat().slice(0, cutAt ?? Infinity)
    fc.pre(log.length > 0)
    const loose = batches.flatMap((batch) => blocksOf(batch))
    const { swap, end } = seal(bundle(loose), { salt: SALT, form: Form.sealed, cutAt: cutAt ?? undefined })
    expect([end, exactly(decoded(unbundle(swap.blocks)))]).toEqual([log.length, exactly(log)])
  })
  fc.assert(property, { numRuns: 300 })
})

test('a selection gives just its seqs and types', () => {
  const property = fc.property(anyLog, fc.nat(30), fc.nat(60), fc.nat(), (log, from, to, pick) => {
    fc.pre(log.length > 0)
    const { type } = log[pick % log.length]
    const found = []
    const decoder = new BlockDecoder(unwrap(blocksOf(log)[0].bytes), 0, { from, to, types: new Set([type]) })
    for (let run = decoder.next(); run; run = decoder.next()) expandRun(run, found, from, to)
    expect(exactly(found)).toEqual(exactly(log.slice(from, to).filter((event) => event.type === type)))
  })
  fc.assert(property, { numRuns: 200 })
})

test('the check before a seal is stored sees any changed event, however the runs are cut', () => {
  const changes = [{ time: 1.5 }, { type: '\0' }, { data: undefined }, { data: { text: '\0other' } }]
  const property = fc.property(anyBatches, fc.nat(), fc.constantFrom(...changes), (batches, pick, change) => {
    const log = batches.flat()
    fc.pre(log.length > 0)
    const runs = batches.flatMap(findRuns)
    const seq = pick % log.length
    expect(sameEvents(runs, mergeRuns(runs))).toBe(true)
    expect(sameEvents(runs, findRuns(log.with(seq, { ...log[seq], ...change })))).toBe(false)
    expect(sameEvents(runs, findRuns(log.slice(0, -1)))).toBe(false)
  })
  fc.assert(property, { numRuns: 200 })
  const cutAs = (...texts) => findRuns(events(0, 3, (seq) => ({ data: texts[seq] })))
  expect(sameEvents(cutAs('a', 'bc', 'd'), cutAs('ab', 'c', 'd'))).toBe(false)
  expect(sameEvents(cutAs('a', 'bc', 'd'), cutAs('a', 'bx', 'd'))).toBe(false)
})

test('deltas from many batches merge into runs of bounded size, whose events share no object', () => {
  const batches = Array.from({ length: 500 }, (_, at) => deltas(at * 10, at * 10 + 10))
  expect(mergeRuns(batches.flatMap(findRuns)).map(({ times }) => times.length)).toEqual([4090, 910])
  const [first, second] = decoded(blocksOf(deltas(0, 2)))
  expect(first.data.at).not.toBe(second.data.at)
})

test('a block passes its checksum only in its own log and at its own seq', () => {
  const [{ bytes }] = blocksOf(deltas(7, 9))
  const places = [isIntact(bytes, SALT, 7), isIntact(bytes, SALT + 1, 7), isIntact(bytes, SALT, 8)]
  expect(places).toEqual([true, false, false])
})

test('sealing refuses a chain with a hole or a damaged block', () => {
  const [a, b, c] = [0, 5, 10].flatMap((from) => blocksOf(deltas(from, from + 5)))
  const sealing = (blocks) => () => seal(bundle(blocks), { salt: SALT, form: Form.sealed })
  expect(sealing([a, c])).toThrow(expect.objectContaining(failure('CORRUPT')))
  b.bytes[b.bytes.length - 3] ^= 1
  expect(sealing([a, b, c])).toThrow(expect.objectContaining(failure('CORRUPT')))
})

test('the heaviest event that is allowed makes a block that opens', () => {
  // Each empty array takes three bytes of JSON, and a fourth as its mark, since a lifted array follows.
  const row = Array(22_000).fill([])
  const heaviest = { type: 't', seq: 0, time: 0, data: [Array(1000).fill(row), [1, 2]] }
  const [{ bytes }] = encodeBlocks(findRuns([heaviest]), Form.loose, Infinity)
  expect(unwrap(bytes).weight).toBeGreaterThan(88_000_000)
})

test('a block that would not open is refused when it is made', () => {
  const tooHeavy = { type: 't', seq: 0, time: 0, data: 'x'.repeat(110_000_000) }
  expect(() => encodeBlocks(findRuns([tooHeavy]), Form.loose, Infinity)).toThrow('too large')
})

test('checking events while finding their runs refuses exactly what checking them first does', () => {
  class Point {}
  const delta = (data) => ({ data: { text: 'a', list: [], nested: {}, ...data } })
  const flaws = [
    delta({ nested: new Date() }),
    delta({ nested: new Map() }),
    delta({ nested: new Point() }),
    delta({ list: Object.assign([], { toJSON: () => 1 }) }),
    { ...delta(), time: 1.5 },
    { ...delta(), time: '1' },
    { ...delta(), seq: 3 },
    { ...delta(), seq: undefined },
  ].map((fields) => event(2, fields))
  const sound = events(0, 4, () => delta())
  const outcome = (work) => {
    try {
      return work()
    } catch ({ code, message }) {
      return { code, message }
    }
  }
  for (const flaw of [...flaws, null, Object.assign(new Point(), sound[2]), Object.assign([], sound[2])]) {
    const log = sound.with(2, flaw)
    const refusal = outcome(() => checkBatch(log, 's', 0))
    expect([refusal.code === undefined, outcome(() => checkAndFindRuns(log, eventChecker(log, 's', 0)))]).toEqual([
      false,
      refusal,
    ])
  }
  const checked = []
  expect([checkAndFindRuns(sound, (index) => checked.push(index)), checked]).toEqual([findRuns(sound), [0]])
})

test('a seal that copies events unparsed would notice any change to them', () => {
  const log = events(0, 5, (seq) => ({ data: { seqs: [seq, 9], words: ['a', 'b'], seq } }))
  const piecesOf = (some) => decodePieces(unwrap(blocksOf(some)[0].bytes), 0, (seq) => seq === 2)
  expect(piecesOf(log).map(isRun)).toEqual([true, true, false, true, true])
  expect(samePieces(piecesOf(log), piecesOf(log))).toBe(true)
  const changed = (fields) => ({ data: { ...log[2].data, ...fields } })
  const changes = [
    { type: 'other' },
    { time: 7 },
    changed({ seqs: [2, 8] }),
    changed({ words: ['ab', ''] }),
    changed({ seq: 7 }),
  ]
  for (const change of changes) {
    expect(samePieces(piecesOf(log), piecesOf(log.with(2, { ...log[2], ...change })))).toBe(false)
  }
})

test('runs in loose blocks whose bodies only end alike keep their own', () => {
  const bodies = [{ a: 1 }, ['x', { data: { text: '', more: { a: 1 } } }], { a: 1 }, { a: 2 }]
  const log = events(0, 8, (seq) => ({ data: { text: `",${seq}`, more: bodies[seq >> 1] } }))
  expect(decoded([0, 2, 4, 6].flatMap((seq) => blocksOf(log.slice(seq, seq + 2))))).toEqual(log)
})

test('what an object inherits is not stored, and moves nothing that is', () => {
  const defaults = Object.assign(Object.create(null), { tags: [], name: 'inherited' })
  const log = [event(0, { data: { options: Object.create(defaults), seqs: [1, 2, 3] } })]
  checkBatch(log, 's', 0)
  expect(exactly(decoded(blocksOf(log)))).toEqual(exactly(log))
})
