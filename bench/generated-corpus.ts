// A stand-in for real logs: dsh's event shapes and a live model's pace, with made-up words from a fixed seed.
import { tmpdir } from 'node:os'
import type { Log } from './corpus.ts'

export function generateLogs(sessions = 8, steps = 60): Log[] {
  return Array.from({ length: sessions }, (_, index) => generateLog(index + 1, steps))
}

function generateLog(seed: number, steps: number): Log {
  let state = seed * 7919
  const random = () => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  }
  const letters = (count) => Array.from({ length: count }, () => 'etaoinshrdlucmfw'[Math.floor(random() * 16)]).join('')
  const words = Array.from({ length: 3000 }, () => ` ${letters(1 + Math.floor(random() * 7))}`)
  const tokens = (count) => Array.from({ length: count }, () => words[Math.floor(words.length ** random()) - 1])

  const createdAt = 1_780_000_000_000 + seed * 86_400_000
  const events = []
  let time = createdAt
  const add = (type, data, fields = {}) => {
    time += random() < 0.3 ? 40 + Math.floor(random() * 6) : Math.round(random() * 0.7)
    return events.push({ type, seq: events.length, time, data, ...fields }) - 1
  }
  const say = (count) => [{ type: 'text', text: tokens(count).join('') }]
  const onSurface = { surfaceOp: 'append' }

  add('turn/start', { turn: 1 })
  add('user/message', { id: 'prompt', role: 'user', content: say(40), source: { kind: 'user' } }, onSurface)
  for (let step = 1; step <= steps; step++) {
    const at = { turn: 1, step }
    const callId = `call_${letters(20)}`
    add('step/start', at)
    const thought = tokens(Math.floor(random() * 1600) + 1)
    const args = ['{"command":"', ...tokens(Math.floor(random() * 600)), '"}']
    const sourceEventSeqs = [
      ...thought.map((text) => ({ type: 'reasoning-delta', index: 0, text })),
      ...args.map((argumentsDelta) => ({
        type: 'tool-call-delta',
        index: 1,
        id: callId,
        name: 'bash',
        argumentsDelta,
      })),
    ].map((chunk) => add('assistant/chunk', { ...at, chunk }))
    const call = { name: 'bash', arguments: args.join('') }
    const content = [
      { type: 'reasoning', text: thought.join('') },
      { type: 'tool-call', id: callId, ...call },
    ]
    const source = { kind: 'model', provider: 'generated', model: 'generated' }
    const message = { id: `answer-${step}`, role: 'assistant', content, source }
    add('assistant/message', { ...at, message }, { ...onSurface, sourceEventSeqs })
    add('tool/call', { ...at, callId, ...call })
    const result = [{ type: 'tool-result', toolCallId: callId, isError: false, content: say(300) }]
    const reply = { id: `result-${step}`, role: 'user', content: result, source: { kind: 'tool', callId } }
    add('tool/result', { ...at, message: reply }, onSurface)
    add('step/end', at)
  }
  add('turn/end', { turn: 1, reason: { kind: 'completed' } })
  return { header: { id: `generated-${seed}`, version: 0, createdAt, cwd: tmpdir(), delegationDepth: 0 }, events }
}
