// Starts or resumes a session and runs turns until it is killed. After each flush it says what was acknowledged.
import { openStore, resumeSession, startSession } from '../../../src/index.ts'
import { input, say } from './parent.ts'

const { location, options, id, firstTurn } = input
const store = await openStore(location, options)
const session = firstTurn === 1 ? await startSession(store, { id }) : await resumeSession(store, id)
const onSurface = { surfaceOp: 'append' }
const unflushed = []
const add = (...args) => unflushed.push(session.append(...args))

async function flush() {
  await session.flush()
  for (const event of unflushed.splice(0)) say(event)
}

// The deadline only ends a process whose parent has gone.
for (let turn = firstTurn; performance.now() < 120_000; turn++) {
  const step = { turn, step: 1 }
  const call = { callId: `call-${turn}`, name: 'bash', arguments: '{"command":"ls"}' }
  const text = (words) => [{ type: 'text', text: words }]
  add('turn/start', { turn })
  add('user/message', { id: `u${turn}`, role: 'user', content: text('go on'), source: { kind: 'user' } }, onSurface)
  add('step/start', step)
  await flush()
  for (let n = 0; n < 40; n++)
    add('assistant/chunk', { ...step, chunk: { type: 'text-delta', index: 0, text: `${n} ` } })
  const asking = {
    id: `a${turn}`,
    role: 'assistant',
    content: [{ type: 'tool-call', id: call.callId, name: call.name, arguments: call.arguments }],
    source: { kind: 'model', provider: 'mock', model: 'mock' },
  }
  add('assistant/message', { ...step, message: asking }, onSurface)
  await flush()
  add('tool/call', { ...step, ...call })
  await flush()
  const answer = {
    id: `r${turn}`,
    role: 'user',
    content: [{ type: 'tool-result', toolCallId: call.callId, isError: false, content: text('file\n'.repeat(400)) }],
    source: { kind: 'tool', callId: call.callId },
  }
  add('tool/result', { ...step, message: answer }, onSurface)
  add('step/end', step)
  add('turn/end', { turn, reason: { kind: 'completed' } })
  await flush()
}
