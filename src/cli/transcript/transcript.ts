import type { JsonObject, SessionEvent, SessionHeader, SurfaceOp } from '../../model/types.ts'
import { fieldsOf, messageIn, textOr } from '../../session/message-of.ts'
import { type PlainMessage, type PlainResult, readMessage } from '../../session/read-message.ts'
import type { ToolCall } from '../../session/vocabulary.ts'
import { formatTime } from '../terminal/format.ts'
import { type Line, styled } from '../terminal/text.ts'
import {
  argumentsInBrief,
  asText,
  brief,
  excerpt,
  prose,
  remark,
  rule,
  speaker,
  toolCall,
  type View,
} from './layout.ts'

/** How many lines show, unless the view is full. */
const LINES = { reasoning: 2, context: 2, result: 4, compaction: 8 }
const ENDINGS = new Map([
  ['error', 'failed'],
  ['max-tokens', "stopped at the model's token limit"],
])
const READ_BLOCKS = ['text', 'reasoning', 'tool-call', 'tool-result']

/** Turns a log into lines for a person, a page at a time. It keeps only the reply and the calls under way. */
export class Transcript {
  readonly #view: View
  readonly #isForeign: boolean
  readonly #calls = new Map<string, ToolCall>()
  /** The call on the last line, whose result then needs no label. */
  #lastCall: string | undefined
  /** Deltas that no finished message has repeated yet. */
  #streamed = { text: '', reasoning: '' }
  #isInTurn = false
  #hasMessages = false

  constructor({ vocabulary }: Pick<SessionHeader, 'vocabulary'>, view: View) {
    this.#view = view
    this.#isForeign = vocabulary !== undefined
  }

  *add(events: Iterable<SessionEvent>): Iterable<Line> {
    for (const event of events) {
      if (this.#isForeign) yield brief([styled(`${event.seq} ${event.type} `, 'dim'), asText(event.data)], this.#view)
      else if (event.type === 'assistant/chunk') this.#stream(fieldsOf(fieldsOf(event.data).chunk))
      else yield* this.#event(event)
    }
  }

  /** What remains to be said once the log has run out. */
  *end(): Iterable<Line> {
    yield* this.#unfinished()
    if (this.#isInTurn) yield* remark('This turn has not ended: it is still running, or its writer died', 'yellow')
    else if (!this.#hasMessages && !this.#isForeign) yield* remark('No messages. --json prints every event', 'dim')
  }

  *#event(event: SessionEvent): Iterable<Line> {
    const data = fieldsOf(event.data)
    const message = readMessage(event)
    if (message) {
      this.#hasMessages = true
      if (typeof event.surfaceOp === 'object') yield* this.#compaction(event.surfaceOp, message)
      else yield* this.#message(event, message)
    } else if (event.type === 'tool/call') {
      const call = { id: textOr(data.callId, ''), name: textOr(data.name, 'tool'), arguments: asText(data.arguments) }
      if (!this.#calls.has(call.id)) yield* this.#call(call)
    } else if (event.type === 'step/end' || event.type === 'llm/retry') {
      yield* this.#unfinished()
    } else if (event.type === 'turn/start') {
      this.#isInTurn = true
      yield* rule(`Turn ${asText(data.turn)} · ${formatTime(event.time)}`, this.#view)
    } else if (event.type === 'turn/end') {
      yield* this.#turnEnd(fieldsOf(data.reason))
    }
  }

  *#message(event: SessionEvent, message: PlainMessage): Iterable<Line> {
    const { role, sourceKind = 'user', text } = message
    const { source, content } = fieldsOf(messageIn(event))
    if (role === 'tool') {
      for (const result of message.toolResults) yield* this.#result(result, fieldsOf(fieldsOf(event.data).error))
      return
    }
    this.#lastCall = undefined
    if (role === 'assistant') {
      this.#streamed = { text: '', reasoning: '' }
      yield* this.#reply(message)
      for (const call of message.toolCalls) yield* this.#call(call)
    } else if (role === 'user' && sourceKind === 'user' && event.type !== 'context/message') {
      yield* speaker('User', 'green')
      yield* prose(text)
    } else {
      const name = { user: 'Context', system: 'System', developer: 'Developer' }[role]
      yield* speaker(name, 'magenta', textOr(fieldsOf(source).plugin, message.sourceKind))
      yield* excerpt(text, LINES.context, this.#view)
    }
    for (const block of Array.isArray(content) ? content : []) {
      const type = textOr(fieldsOf(block).type, 'text')
      if (!READ_BLOCKS.includes(type)) yield styled(`[${type}]`, 'dim')
    }
  }

  *#reply({ text, reasoning }: { text: string; reasoning: string }, detail?: string): Iterable<Line> {
    yield* speaker('Assistant', 'blue', detail)
    if (reasoning.trim() !== '') yield* excerpt(reasoning, LINES.reasoning, this.#view, '┆')
    yield* prose(text)
  }

  #call(call: ToolCall): Iterable<Line> {
    this.#calls.set(call.id, call)
    this.#lastCall = call.id
    return toolCall(call, this.#view)
  }

  *#result({ callId, text, isError }: PlainResult, error: JsonObject): Iterable<Line> {
    const call = this.#calls.get(callId)
    const name = call?.name ?? 'tool'
    const which = call && this.#lastCall !== callId ? argumentsInBrief(call) : []
    const code = typeof error.code === 'string' ? ` (${error.code})` : ''
    const short = { ...this.#view, full: false }
    if (isError) yield brief([styled(`✗ ${name} failed${code}`, 'red'), ...which], short)
    else if (this.#lastCall !== callId) yield brief([styled(`← ${name}`, 'yellow'), ...which], short)
    this.#calls.delete(callId)
    this.#lastCall = undefined
    yield* excerpt(text.trim() === '' ? '(no text)' : text, LINES.result, this.#view)
  }

  *#compaction(op: Exclude<SurfaceOp, 'append'>, { text, toolResults }: PlainMessage): Iterable<Line> {
    const { start, end, startSeq = start, endSeq = end } = fieldsOf(op)
    this.#lastCall = undefined
    yield* rule(`Compacted: seq ${asText(startSeq)} to ${asText(endSeq)}, replaced by`, this.#view, 'magenta')
    yield* excerpt(toolResults[0]?.text ?? text, LINES.compaction, this.#view)
  }

  #stream({ type, text }: JsonObject): void {
    if (type === 'text-delta') this.#streamed.text += textOr(text, '')
    if (type === 'reasoning-delta') this.#streamed.reasoning += textOr(text, '')
  }

  *#unfinished(): Iterable<Line> {
    if (this.#streamed.text || this.#streamed.reasoning) yield* this.#reply(this.#streamed, 'unfinished')
    this.#streamed = { text: '', reasoning: '' }
  }

  *#turnEnd(reason: JsonObject): Iterable<Line> {
    yield* this.#unfinished()
    this.#isInTurn = false
    this.#calls.clear()
    const kind = textOr(reason.kind, 'completed')
    const cause = textOr(fieldsOf(reason.error).message, '')
    if (kind === 'completed') return
    yield* remark(`Turn ${ENDINGS.get(kind) ?? kind}${cause && `: ${cause}`}`, kind === 'error' ? 'red' : 'yellow')
  }
}
