import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { amount } from '../faults/campaign.ts'
import { anyBatches, anyHeaderFields } from '../support/arbitraries.ts'
import { backends, freshStore } from '../support/backends.ts'
import { event, events, idsOf, storeSession } from '../support/events.ts'

/** Each field as JSON text, so that the order of keys inside it counts. */
const exactly = (record) =>
  Object.keys(record)
    .sort()
    .map((key) => `${JSON.stringify(key)}: ${JSON.stringify(record[key])}`)

describe.each(backends)('$name', (backend) => {
  async function roundTrip(log) {
    const { store, reopen } = await freshStore(backend)
    await storeSession(store, 's', log)
    await store.close()
    return (await reopen()).read('s')
  }

  test('any header and any events, in any batching, read back equal after closing and reopening', async () => {
    const { reopen } = await freshStore(backend)
    let run = 0
    const property = fc.asyncProperty(anyHeaderFields, anyBatches, fc.boolean(), async (fields, batches, waits) => {
      const header = { ...fields, id: `s${run++}` }
      const log = batches.flat()
      async function expectStored(store) {
        expect((await store.read(header.id)).map(exactly)).toEqual(log.map(exactly))
        const info = await store.stat(header.id)
        expect(exactly(info.header)).toEqual(exactly(header))
        expect([info.eventCount, info.updatedAt]).toEqual([log.length, log.at(-1)?.time ?? header.createdAt])
      }
      const store = await reopen()
      const writer = await store.create(header)
      if (waits) for (const batch of batches) await writer.append(batch)
      else await Promise.all(batches.map((batch) => writer.append(batch)))
      await expectStored(store)
      await store.close()
      const later = await reopen()
      await expectStored(later)
      await later.close()
    })
    await fc.assert(property, { numRuns: amount(12, 200) })
  })

  test('awkward text survives, also a surrogate pair that is split across two deltas', async () => {
    const texts = ['a\0b', '\u2028', '\ud83d', '\ude00', '', '\ufeff', '\r\n', '\ude00\ud83d']
    const log = events(0, texts.length, (seq) => ({
      type: 'assistant/chunk',
      data: { turn: 1, step: 1, chunk: { type: 'text-delta', index: 0, text: texts[seq] } },
    }))
    expect(await roundTrip(log)).toStrictEqual(log)
  })

  test('absent stays absent, empty stays empty, and as in JSON undefined is left out and -0 is 0', async () => {
    const kept = [event(0), event(1, { sourceEventSeqs: [], data: [] }), event(2, { data: null, more: null })]
    const changed = event(3, { time: -0, data: { a: undefined, b: [-0] }, surfaceOp: undefined, more: undefined })
    expect(await roundTrip([...kept, changed])).toStrictEqual([...kept, event(3, { time: 0, data: { b: [0] } })])
  })

  test('one event may cite 256,000 seqs, or hold 13 million characters', async () => {
    const sourceEventSeqs = Array.from({ length: 256_000 }, (_, index) => index + (index % 1000 === 0 ? 7 : 0))
    const log = [event(0, { sourceEventSeqs }), event(1, { data: 'thirteen 中文字符'.repeat(1e6) }), event(2)]
    const read = await roundTrip(log)
    expect(read.map((one, seq) => String(exactly(one)) === String(exactly(log[seq])))).toEqual([true, true, true])
  })

  test('ids that look like paths, devices or one another are distinct sessions', async () => {
    const { store, reopen } = await freshStore(backend)
    const ids = [
      '.',
      '..',
      'a/b',
      '../out',
      'a\\b',
      'a~002Fb',
      'CON',
      'chat',
      'Chat',
      'é',
      'e\u0301',
      "'; --",
      ' ',
      '1',
      '01',
    ]
    for (const id of ids) await storeSession(store, id, [event(0, { data: id })])
    const reader = await reopen()
    expect(idsOf(await reader.list()).sort()).toEqual(ids.toSorted())
    for (const id of ids) expect(await reader.read(id)).toEqual([event(0, { data: id })])
    for (const id of ids) await store.delete(id)
    expect(await reader.list()).toEqual({ sessions: [] })
  })
})
