import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { openDshStore } from '../support/dsh-store.ts'
import { hasRealData, realData } from '../support/real-data.ts'
import { scratch } from '../support/scratch.ts'
import { appendTo, lines, openRoot } from './logs.ts'

function turn(number, first) {
  const step = { turn: number, step: 1 }
  const deltas = ['a', '\ud83d', '\ude00', '\u2028'].map((text) => ({ type: 'text-delta', index: 0, text }))
  return [
    ['turn/start', { turn: number }],
    ['step/start', step],
    ...deltas.map((chunk) => ['assistant/chunk', { ...step, chunk }]),
    ['step/end', step],
    ['turn/end', { turn: number, reason: { kind: 'completed' } }],
  ].map(([type, data], index) => ({ type, seq: first + index, time: 1000 - index, data }))
}

const header = { id: 'a b/c', version: 0, createdAt: 5, cwd: '/home/我/my project' }
const events = [...turn(1, 0), ...turn(2, 8)]

describe.each(['zstd', 'none'])('with compression %s', (compression) => {
  test('dsh lists and loads what we write, beside our locks and sidecars', async () => {
    const { root, store, backend } = await openRoot(scratch(), { compression })
    const writer = await store.create({ ...header, mine: true })
    await writer.append(events.slice(0, 8), { summary: { title: 'T' } })
    await writer.append(events.slice(8))
    await store.fork(header.id, { id: 'fork.jsonl', at: 8 })
    for (const id of [header.id, 'absent']) await backend.upkeep.setAside(id, 'session.jsonl', [Buffer.from('x')])
    const dsh = await openDshStore(root, { compression })
    expect((await dsh.persistence.list()).map(({ id }) => id).sort()).toEqual([header.id, 'fork.jsonl'])
    expect(await dsh.persistence.load(header.id)).toMatchObject({ meta: header, events })
    expect((await dsh.persistence.load('fork.jsonl')).events).toEqual(events.slice(0, 8))
    expect((await dsh.persistence.readRaw(header.id)).content).toContain('"text-chunks"')
    await dsh.close()
  })

  test('we load what dsh writes, and it loads what we add', async () => {
    const root = scratch()
    const first = await openDshStore(root, { compression })
    await first.persistence.create(header)
    await first.persistence.append(header.id, events.slice(0, 8))
    await first.close()
    const { store } = await openRoot(root)
    expect((await store.stat(header.id)).header).toEqual({ ...header, delegationDepth: 0 })
    await appendTo(store, header.id, events.slice(8))
    expect(lines(await store.read(header.id))).toBe(lines(events))
    const second = await openDshStore(root, { compression })
    expect((await second.persistence.load(header.id)).events).toEqual(events)
    await second.close()
  })
})

describe.runIf(hasRealData)('real logs', () => {
  function copyOf(name) {
    const root = scratch()
    cpSync(join(realData, 'dsh-logs', name), root, { recursive: true })
    return openRoot(root)
  }

  test.each([
    ['clean', [142]],
    ['blank', [3]],
    ['long', [5030]],
    ['user-fork', [188]],
    ['subagent', [35, 70]],
    ['crashed-mid-tool', [70]],
    ['damaged-zero-tail', [142]],
    ['damaged-torn-tail', [141]],
  ])('%s reads as it does in dsh', async (name, counts) => {
    const { root, store } = await copyOf(name)
    const { sessions } = await store.list()
    expect(sessions.map(({ eventCount }) => eventCount).sort()).toEqual(counts)
    const dsh = await openDshStore(root)
    for (const { header } of sessions) {
      const read = await store.read(header.id)
      const { recovery } = await store.open(header.id)
      expect(recovery !== undefined).toBe(name.startsWith('damaged'))
      if (recovery) expect(readFileSync(recovery.setAside.location).length).toBe(recovery.setAside.bytes)
      expect(lines((await dsh.persistence.readFrom(header.id, 0)).events)).toBe(lines(read))
    }
    await dsh.close()
  })

  test.each([
    ['damaged-bit-flip', 45],
    ['two-writers-open-only', 37],
    ['two-writers-false-repair', 74],
    ['two-writers-sequential', 68],
  ])('%s is damaged at seq %i, and scans past it', async (name, seq) => {
    const { store, backend } = await copyOf(name)
    const [{ header, damage }] = (await store.list()).sessions
    expect(damage.seq).toBe(seq)
    const scanned = await Array.fromAsync(backend.upkeep.scan(header.id))
    expect(scanned.flatMap(({ events = [] }) => events).length).toBeGreaterThan(seq)
  })
})
