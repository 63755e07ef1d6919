// Headers and events to columns, and back. What has no column goes into `fields`, a JSON object.
import { isObject } from '../../model/json.ts'
import { MAX_EVENT_BYTES, MAX_HEADER_BYTES } from '../../model/limits.ts'
import { PastLimit, parseJson, tryParseJson } from '../../model/parse-json.ts'
import type { SessionEvent, SessionHeader, Summary } from '../../model/types.ts'
import { headerFlaw, isCount, summaryFlaw } from '../../model/validate.ts'

export interface HeaderRow {
  id: string
  version: number
  createdAt: number
  cwd: string | null
  parent: string | null
  fields: string | null
}

export interface EventRow {
  seq: number
  type: string
  time: number
  data: string
  sources: string | null
  surfaceOp: string | null
  fields: string | null
}

const jsonOrNull = (value: unknown) => (value === undefined ? null : JSON.stringify(value))

function fieldsColumn(fields: object): string | null {
  const text = JSON.stringify(fields)
  return text === '{}' ? null : text
}

/** Undefined if the text is not JSON. Throws `PastLimit`: such a row is whole, and must not pass for a torn one. */
function parsed(text: string): unknown {
  try {
    return parseJson(text, MAX_EVENT_BYTES)
  } catch (error) {
    if (error instanceof PastLimit) throw error
    return undefined
  }
}

/** NULL also for a cwd that TEXT would cut or change. */
export function cwdColumn(cwd: string | undefined): string | null {
  return cwd?.isWellFormed() && !cwd.includes('\0') ? cwd : null
}

export function headerRow({ id, version, createdAt, cwd, parentSession, ...rest }: SessionHeader): HeaderRow {
  const column = cwdColumn(cwd)
  const fields = fieldsColumn(column === null ? { cwd, ...rest } : rest)
  return { id, version, createdAt, cwd: column, parent: parentSession ?? null, fields }
}

/** The header, or why the row does not read. */
export function headerOf({ id, version, createdAt, cwd, parent, fields }: HeaderRow): SessionHeader | string {
  const rest = fields === null ? {} : tryParseJson(fields, MAX_HEADER_BYTES)
  if (!isObject(rest)) return "its header's further fields are not a JSON object"
  const columns: SessionHeader = { id, version, createdAt }
  if (cwd !== null) columns.cwd = cwd
  if (parent !== null) columns.parentSession = parent
  // The columns come first and also win, since other programs change only them.
  const header = { ...columns, ...rest, ...columns }
  const flaw = headerFlaw(header)
  return flaw ? `its header ${flaw.problem}` : header
}

/** A summary that does not read is left out: the log is whole without it. */
export function summaryOf(text: string | null): Summary | undefined {
  const summary = text === null ? undefined : tryParseJson(text, MAX_HEADER_BYTES)
  return summaryFlaw(summary) ? undefined : (summary as Summary)
}

export function eventRow({ seq, type, time, data, sourceEventSeqs, surfaceOp, ...rest }: SessionEvent): EventRow {
  return {
    seq,
    type,
    time,
    data: JSON.stringify(data),
    sources: jsonOrNull(sourceEventSeqs),
    surfaceOp: jsonOrNull(surfaceOp),
    fields: fieldsColumn(rest),
  }
}

/** The event, or why the row does not read. Throws `PastLimit`. */
export function eventOf(row: EventRow): SessionEvent | string {
  const { type, seq, time } = row
  if (type === '' || !isCount(seq) || !Number.isSafeInteger(time)) return "the row's type, seq or time is not valid"
  const event = { type, seq, time, data: parsed(row.data) } as SessionEvent
  if (event.data === undefined) return "the row's data is not JSON"
  if (row.sources !== null) {
    const sources = parsed(row.sources)
    if (!Array.isArray(sources) || !sources.every(isCount)) return "the row's source_event_seqs is not a list of seqs"
    event.sourceEventSeqs = sources
  }
  if (row.surfaceOp !== null) {
    event.surfaceOp = parsed(row.surfaceOp) as SessionEvent['surfaceOp']
    if (event.surfaceOp === undefined) return "the row's surface_op is not JSON"
  }
  if (row.fields === null) return event
  const rest = parsed(row.fields)
  return isObject(rest) ? { ...event, ...rest, ...event } : "the row's further fields are not a JSON object"
}
