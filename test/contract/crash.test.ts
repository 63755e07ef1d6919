import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { resumeSession } from '../../src/index.ts'
import { backends, freshStore, outliveLease } from '../support/backends.ts'
import { startChild } from '../support/child.ts'
import { events, failure } from '../support/events.ts'

const moments = (count) => fc.sample(fc.noBias(fc.integer({ min: 0, max: 80 })), count)

/** Turns and steps open and close in order, and each tool call has its result before its step ends. */
function expectBalanced(log) {
  const marks = { 'turn/start': '[', 'turn/end': ']', 'step/start': '(', 'step/end': ')' }
  const shape = log.map(({ type }) => marks[type] ?? { 'assistant/message': '?', 'tool/result': '!' }[type]).join('')
  expect(shape).toMatch(/^(\[(\((\?!)?\))?\])+$/)
  const messagesOf = (wanted) => log.filter(({ type }) => type === wanted).map(({ data }) => data.message)
  expect(messagesOf('tool/result').map(({ source }) => source.callId)).toEqual(
    messagesOf('assistant/message').map(({ content }) => content[0].id),
  )
}

describe.each(backends)('$name', (backend) => {
  test('an agent that is killed again and again loses nothing acknowledged, and resumes balanced', async () => {
    const { store, target } = await freshStore(backend)
    let log = []
    for (const moment of moments(4)) {
      const firstTurn = log.filter(({ type }) => type === 'turn/start').length + 1
      const child = startChild('endless-agent', { ...target, id: 's', firstTurn })
      const first = await child.next()
      const hearing = child.rest()
      await expect(resumeSession(store, 's')).rejects.toMatchObject(failure('SESSION_OWNED'))
      await sleep(moment)
      await child.kill()
      const acknowledged = [...log, first, ...(await hearing)]
      const survived = await store.read('s')
      expect(survived.slice(0, acknowledged.length)).toEqual(acknowledged)

      await outliveLease(backend)
      await (await resumeSession(store, 's')).close()
      log = await store.read('s')
      expect(log.slice(0, survived.length)).toEqual(survived)
      expectBalanced(log)

      const again = await resumeSession(store, 's')
      expect(again.recovery).toBeUndefined()
      await again.close()
      expect((await store.stat('s')).eventCount).toBe(log.length)
    }
  })

  test('a writer that is killed as the only user of its store leaves every acknowledged batch', async () => {
    const { store, reopen, target } = await freshStore(backend)
    await store.close()
    for (const [round, moment] of moments(2).entries()) {
      const id = `s${round}`
      const child = startChild('endless-writer', { ...target, id, size: 50 })
      const first = await child.next()
      const hearing = child.rest()
      await sleep(moment)
      await child.kill()
      const acknowledged = (await hearing).at(-1) ?? first
      await outliveLease(backend)
      const later = await reopen()
      const writer = await later.open(id)
      const head = writer.nextSeq
      const { summary } = await later.stat(id)
      expect(Math.min(head, summary.head)).toBeGreaterThanOrEqual(acknowledged)
      if (!backend.tears) expect([head % 50, summary.head]).toEqual([0, head])
      await writer.append(events(head, head + 1))
      expect(await later.read(id)).toEqual(events(0, head + 1))
      await later.close()
    }
  })
})
