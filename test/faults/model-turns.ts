// An agent's turn as a fixed cycle of events, so that a model can say what comes next and what a resume must add.

const text = (words) => [{ type: 'text', text: words }]

function cycleOf(turn) {
  const step = { turn, step: 1 }
  const call = { callId: `call-${turn}`, name: 'bash', arguments: '{"command":"ls"}' }
  const prompt = { id: `u${turn}`, role: 'user', content: text('go on'), source: { kind: 'user' } }
  const asking = {
    id: `a${turn}`,
    role: 'assistant',
    content: [{ type: 'tool-call', id: call.callId, name: call.name, arguments: call.arguments }],
    source: { kind: 'model', provider: 'mock', model: 'mock' },
  }
  const answer = {
    id: `r${turn}`,
    role: 'user',
    content: [{ type: 'tool-result', toolCallId: call.callId, isError: false, content: text('file\n'.repeat(40)) }],
    source: { kind: 'tool', callId: call.callId },
  }
  return [
    { type: 'turn/start', data: { turn } },
    { type: 'user/message', data: prompt, surfaceOp: 'append' },
    { type: 'step/start', data: step },
    { type: 'assistant/message', data: { ...step, message: asking }, surfaceOp: 'append' },
    { type: 'tool/call', data: { ...step, ...call } },
    { type: 'tool/result', data: { ...step, message: answer }, surfaceOp: 'append' },
    { type: 'step/end', data: step },
    { type: 'turn/end', data: { turn, reason: { kind: 'completed' } } },
  ]
}

const TYPES = cycleOf(0).map(({ type }) => type)
const lastType = (log) => log.findLast(({ type }) => TYPES.includes(type))?.type ?? 'turn/end'

/** The type, data and surface operation of the turn's next event. */
export function nextOfTurn(log) {
  const place = (TYPES.indexOf(lastType(log)) + 1) % TYPES.length
  const turn = log.findLast(({ type }) => type === 'turn/start')?.data.turn ?? 0
  return cycleOf(place === 0 ? turn + 1 : turn)[place]
}

/** The types of the events that close the log's open turn. */
export function closerTypes(log) {
  return {
    'turn/start': ['turn/end'],
    'user/message': ['turn/end'],
    'step/start': ['step/end', 'turn/end'],
    'assistant/message': ['tool/result', 'step/end', 'turn/end'],
    'tool/call': ['tool/result', 'step/end', 'turn/end'],
    'tool/result': ['step/end', 'turn/end'],
    'step/end': ['turn/end'],
    'turn/end': [],
  }[lastType(log)]
}
