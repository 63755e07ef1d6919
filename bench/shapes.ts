// The same conversations, with their token deltas written in other ways.
import type { SessionEvent } from '../src/index.ts'

const RUN_TYPES = {
  'text-delta': 'text-chunks',
  'reasoning-delta': 'reasoning-chunks',
  'tool-call-delta': 'tool-call-chunks',
}

/** Deltas inside their finished message's `data.stream`, as dsh formats 2 to 4 write them. */
export function withEmbeddedDeltas(events): SessionEvent[] {
  const result = []
  const newSeqs = new Map()
  let stream = []
  let lastTime = 0
  for (const event of events) {
    const { type, time, data } = event
    if (type !== 'assistant/chunk') {
      const moved = { ...event, seq: result.length }
      if (type === 'assistant/message') {
        moved.data = { ...data, stream }
        delete moved.sourceEventSeqs
        stream = []
      } else if (event.sourceEventSeqs) {
        moved.sourceEventSeqs = event.sourceEventSeqs.flatMap((seq) => newSeqs.get(seq) ?? [])
      }
      newSeqs.set(event.seq, moved.seq)
      result.push(moved)
      continue
    }
    const { type: kind, text, argumentsDelta, ...rest } = data.chunk
    const runType = RUN_TYPES[kind]
    const pieces = argumentsDelta === undefined ? 'texts' : 'args'
    const run = stream.at(-1)
    if (!runType) stream.push({ type: 'chunk', time, chunk: data.chunk })
    else if (run?.type === runType && run.index === rest.index && run.id === rest.id && run.name === rest.name) {
      run.dt.push(time - lastTime)
      run[pieces].push(text ?? argumentsDelta)
    } else stream.push({ type: runType, time0: time, ...rest, dt: [], [pieces]: [text ?? argumentsDelta] })
    lastTime = time
  }
  // Deltas that no message followed are kept too.
  if (stream.length > 0)
    result.push({ type: 'assistant/attempt', seq: result.length, time: lastTime, data: { stream } })
  return result
}

/** Deltas as another SDK might name and nest them. */
export function withRenamedDeltas(events): SessionEvent[] {
  return events.map((event) => {
    if (event.type !== 'assistant/chunk' || !RUN_TYPES[event.data.chunk.type]) return event
    const { turn, step, chunk } = event.data
    const { type, text, argumentsDelta, ...part } = chunk
    const data = { piece: text ?? argumentsDelta, where: { round: turn, call: step, ...part }, channel: type }
    return { ...event, type: 'response.output.delta', data }
  })
}
