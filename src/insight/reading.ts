// What search, stats and SQL know of a vocabulary. It all comes from the session layer, as a transcript's does.
import type { SessionEvent, SessionHeader } from '../model/types.ts'
import { fieldsOf, MESSAGE_TYPES, textOr } from '../session/message-of.ts'
import { type PlainMessage, readMessage } from '../session/read-message.ts'
import { TITLE_TYPE } from '../session/summary.ts'
import type { ToolCall } from '../session/vocabulary.ts'

export const CALL_TYPE = 'tool/call'

export interface Reading {
  /** The types of the events that say something. No delta is among them. */
  types: string[]
  messagesOf(event: SessionEvent): PlainMessage[]
}

export function readingOf(_header: Pick<SessionHeader, 'vocabulary'>): Reading {
  return {
    types: [...MESSAGE_TYPES, CALL_TYPE, TITLE_TYPE],
    messagesOf: (event) => [readMessage(event) ?? []].flat(),
  }
}

/** The call that an event starts. Usually a message has asked for it before. */
export function startedCallOf({ type, data }: SessionEvent): ToolCall | undefined {
  if (type !== CALL_TYPE) return undefined
  const { callId, name, arguments: given = '' } = fieldsOf(data)
  return {
    id: textOr(callId, ''),
    name: textOr(name, ''),
    arguments: textOr(given, undefined) ?? JSON.stringify(given),
  }
}
