import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { exportSessions, resumeSession } from '../../src/index.ts'
import { hasRealData, realData } from '../support/real-data.ts'
import { scratch } from '../support/scratch.ts'
import { contents, expectDshLoads, imported } from './logs.ts'

const logs = (name) => imported(join(realData, 'dsh-logs', name))
const read = async (name) => contents((await logs(name)).store)
const countsOf = (results) => results.flatMap(({ sessions }) => sessions.map(({ events }) => events))

function database(name) {
  const path = join(scratch(), name)
  cpSync(join(realData, 'sqlite', name), path)
  return imported(path)
}

describe.runIf(hasRealData)('real data', () => {
  test.each([
    ['clean', [142]],
    ['blank', [3]],
    ['long', [5030]],
    ['user-fork', [188]],
    ['subagent', [35, 70]],
    ['web-export.zip', [70, 35]],
    ['crashed-mid-tool', [70]],
    ['two-writers-open-only', [67], true],
    ['two-writers-false-repair', [92], true],
    ['two-writers-sequential', [67, 68], true],
    ['damaged-zero-tail', [142], true],
    ['damaged-torn-tail', [141], true],
    ['damaged-bit-flip', [45], false],
  ])('%s gives sessions of %j events, which dsh loads', async (name, counts, isWhole = undefined) => {
    const { store, results, result } = await logs(name)
    expect(countsOf(results)).toEqual(counts)
    expect(result.damage?.isWhole).toBe(isWhole)
    const root = scratch()
    await exportSessions(store, `jsonl:${root}`)
    await expectDshLoads(root, await contents(store))
  })

  test('a fork keeps its header, and the web export equals its logs', async () => {
    const { store, result } = await logs('user-fork')
    expect((await store.stat(result.id)).header).toMatchObject({ parentSession: 'clean', seedLength: 142 })
    expect(await read('web-export.zip')).toEqual(await read('subagent'))
  })

  test('the real tool result outlives a false repair', async () => {
    const { 'two-live': events } = await read('two-writers-false-repair')
    expect(events[70].type).toBe('tool/result')
    expect(JSON.stringify(events)).not.toContain('interrupted-tool-result')
  })

  test("dsh's databases hold what its logs do", async () => {
    expect(await contents((await database('dsh-schema-17.db')).store)).toEqual({
      ...(await read('clean')),
      ...(await read('long')),
    })
    const counts = countsOf((await database('dsh-schema-14.db')).results)
    expect([counts.length, counts[0] + counts[1]]).toEqual([2, 157])
  })

  test('the sessions of a schema-2 file import as far as they read, and resume', async () => {
    const { store } = await database('rows-schema-2.db')
    const lengths = async () =>
      Object.fromEntries(Object.entries(await contents(store)).map(([id, { length }]) => [id, length]))
    expect(await lengths()).toEqual({ clean: 142, 'early-open-turn': 11, 'early-torn-tail': 9, 'early-corrupt': 2 })
    for (const id of ['early-open-turn', 'early-torn-tail']) await resumeSession(store, id)
    expect(await lengths()).toMatchObject({ 'early-open-turn': 14, 'early-torn-tail': 11 })
  })

  test('the corpus is stored whole', async () => {
    const { sessions } = await (await imported(join(realData, 'corpus'))).store.list()
    expect([sessions.length, sessions.reduce((sum, { eventCount }) => sum + eventCount, 0)]).toEqual([8, 973_824])
  })
})
