import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { importSessions } from '../../src/index.ts'
import { frame, lines, put } from '../jsonl/logs.ts'
import { openForTest } from '../support/backends.ts'
import { openDshStore } from '../support/dsh-store.ts'
import { T0 } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'

export { frame, lines, put }

export const headerOf = (id, fields = {}) => ({ version: 0, id, createdAt: T0, delegationDepth: 0, ...fields })
export const headerLine = (id, fields = {}) => ({ type: 'session', ...headerOf(id, fields) })
export const plainLog = (id, events, fields = {}) => lines([headerLine(id, fields), ...events])
export const zstdLog = (id, ...batches) => Buffer.concat([[headerLine(id)], ...batches].map((one) => frame(lines(one))))

/** Puts a log where dsh would. Gives its path. */
export const putLog = (root, id, bytes, name = 'session.jsonl.zstd') => put(join(root, '_no-cwd', id, name), bytes)

export function flipped(bytes, offset, bit = 4) {
  const copy = Buffer.from(bytes)
  copy[offset] ^= bit
  return copy
}

/** Writes as a dsh process does, on top of what it loaded. Each method gives the batch that it appends. */
export class Agent {
  events
  #name
  #clock

  constructor(name, loaded = [], clock = { now: loaded.at(-1)?.time ?? T0 }) {
    this.#name = name
    this.events = [...loaded]
    this.#clock = clock
  }

  get #turn() {
    return this.events.findLast(({ type }) => type === 'turn/start')?.data.turn ?? 0
  }

  get isInTool() {
    return this.events.at(-1)?.type === 'tool/call'
  }

  /** Starts a turn, and stops inside its tool. */
  ask() {
    const turn = this.#turn + 1
    const step = { turn, step: 1 }
    const id = `${this.#name}-${this.events.length}`
    const call = { name: 'bash', arguments: '{}' }
    const content = [{ type: 'text', text: `问 ${id}` }]
    const source = { kind: 'model', provider: 'p', model: 'm' }
    const message = { id: `a-${id}`, role: 'assistant', content: [{ type: 'tool-call', id, ...call }], source }
    const chunk = (text) => ['assistant/chunk', { ...step, chunk: { type: 'text-delta', index: 0, text } }]
    return this.#add([
      ['turn/start', { turn }],
      ['step/start', step],
      ['user/message', { id: `u-${id}`, role: 'user', content, source: { kind: 'user' } }, { surfaceOp: 'append' }],
      ...['a', 'b', 'c'].map(chunk),
      ['assistant/message', { ...step, message }, { surfaceOp: 'append' }],
      ['tool/call', { ...step, callId: id, ...call }],
    ])
  }

  answer() {
    return this.#add(this.#ending(`r-${this.#name}-${this.events.length}`, {}, 'completed'))
  }

  turn() {
    return [...this.ask(), ...this.answer()]
  }

  /** What opening the session adds: closers if a tool is open, and the mark of a resume. */
  resume() {
    const last = this.events.at(-1)
    const id = `interrupted-tool-result-${last.data.callId}-${this.events.length}`
    const error = { name: 'ToolOutcomeUnknownError', code: 'TOOL_OUTCOME_UNKNOWN' }
    const closers = this.isInTool ? this.#add(this.#ending(id, { error }, 'interrupted'), last.time) : []
    return last.type === 'session/end-seed' ? [] : [...closers, ...this.#add([['session/end-seed', {}]])]
  }

  title(title) {
    return this.#add([['session/title', { title, messageSeqs: [], source: { kind: 'user' } }]])
  }

  #ending(id, fields, kind) {
    const { seq, data } = this.events.at(-1)
    const { turn, step, callId } = data
    const block = { type: 'tool-result', toolCallId: callId, isError: 'error' in fields, content: [] }
    const message = { id, role: 'user', source: { kind: 'tool', callId }, content: [block] }
    return [
      ['tool/result', { turn, step, message, ...fields }, { sourceEventSeqs: [seq], surfaceOp: 'append' }],
      ['step/end', { turn, step }],
      ['turn/end', { turn, reason: { kind } }],
    ]
  }

  #add(drafts, time = undefined) {
    const from = this.events.length
    for (const [type, data, fields] of drafts) {
      this.events.push({ type, seq: this.events.length, time: time ?? ++this.#clock.now, data, ...fields })
    }
    return this.events.slice(from)
  }
}

/** Finished turns of 11 events each. */
export function turns(count, name = 'a', loaded = []) {
  const agent = new Agent(name, loaded)
  return Array.from({ length: count }, () => agent.turn())
}

export const newStore = () => openForTest(join(scratch(), 'agent.db'))

/** Imports into a new store. `result` is the first of `results`. */
export async function imported(sources, options = {}) {
  const store = await newStore()
  const results = await importSessions(store, sources, options)
  return { store, results, result: results[0] }
}

export const logFile = (bytes, name = 'session.jsonl') => put(join(scratch(), name), bytes)

/** Every session's events, by id. */
export async function contents(store) {
  const ids = (await store.list()).sessions.map(({ header }) => header.id).sort()
  return Object.fromEntries(await Promise.all(ids.map(async (id) => [id, await store.read(id)])))
}

/** Every file's bytes, by path. */
export function snapshot(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const paths = files.map(({ parentPath, name }) => join(parentPath, name))
  return Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'base64')]))
}

export function recordsIn(path) {
  return readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
}

/** dsh's own store lists exactly these sessions and loads each. It closes an open turn, and so may add events. */
export async function expectDshLoads(root, sessions) {
  const dsh = await openDshStore(root)
  try {
    expect((await dsh.persistence.list()).map(({ id }) => id).sort()).toEqual(Object.keys(sessions).sort())
    for (const [id, events] of Object.entries(sessions)) {
      expect((await dsh.persistence.load(id)).events.slice(0, events.length)).toEqual(events)
    }
  } finally {
    await dsh.close()
  }
}
