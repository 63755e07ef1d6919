// How the pieces of a transcript look.
import { isObject } from '../../model/json.ts'
import type { Json, SessionInfo } from '../../model/types.ts'
import type { ToolCall } from '../../session/vocabulary.ts'
import { counted, formatTime } from '../terminal/format.ts'
import { type Line, linesOf, oneLine, type Span, type Style, styled } from '../terminal/text.ts'
import { clipLine, widthOf } from '../terminal/width.ts'
import { shownTitle } from '../titles.ts'

export interface View {
  /** Nothing is shortened. */
  full: boolean
  /** The terminal's columns, or `Infinity`. */
  width: number
}

const RULE_WIDTH = 72
const PIPED_WIDTH = 160
const ESCAPE = '\u001b'
/** Programs colour their output. Spelled out, that would bury the text. */
const COLOURS = new RegExp(`${ESCAPE}\\[[\\d;]*m`, 'g')

export function heading(info: SessionInfo): Line[] {
  const { id, cwd, parentSession, createdAt } = info.header
  const title = shownTitle(info)
  const facts = [formatTime(createdAt), counted(info.eventCount, 'event'), ...(cwd ? [cwd] : [])]
  return [
    ...(title ? [styled(title, 'bold')] : []),
    styled(id, 'cyan'),
    styled(facts.join(' · '), 'dim'),
    ...(parentSession ? [styled(`From ${parentSession}`, 'dim')] : []),
  ]
}

export function rule(label: string, { width }: View, style: Style = 'dim'): Line[] {
  const start = `── ${label} `
  return ['', styled(start + '─'.repeat(Math.max(0, Math.min(width, RULE_WIDTH) - widthOf(start))), style)]
}

export function speaker(name: string, colour: Style, detail = ''): Line[] {
  return ['', [styled(`● ${name}`, 'bold', colour), styled(detail && ` ${detail}`, 'dim')]]
}

export function remark(text: string, colour: Style): Line[] {
  return ['', styled(`■ ${oneLine(text)}`, colour)]
}

/** What people and the model said: always whole, and flush left so that code in it can be copied. */
export function prose(text: string): Line[] {
  return text.trim() === '' ? [] : linesOf(text.replace(/^\s*\n/, ''))
}

/** One line that does not wrap, unless the view is full. */
export function brief(line: Line, { full, width }: View): Line {
  return full ? line : clipLine(line, Math.min(width, PIPED_WIDTH))
}

/** Text of lesser interest, behind a gutter: the first `most` lines, unless the view is full. */
export function* excerpt(text: string, most: number, view: View, bar = '│'): Iterable<Line> {
  const gutter = styled(`  ${bar} `, 'dim')
  const all = linesOf(text.replace(COLOURS, ''))
  const lines = view.full ? all : all.filter((line) => line.trim() !== '')
  // The note would take the place of a single line that it hides.
  const shown = view.full || lines.length <= most + 1 ? lines : lines.slice(0, most)
  for (const line of shown) yield brief([gutter, styled(view.full ? line : line.replaceAll('\t', '  '), 'dim')], view)
  if (shown.length < lines.length) yield [gutter, styled(`… ${counted(lines.length - most, 'more line')}`, 'dim')]
}

/** `→ bash ls -la`. A full view has each argument under its name. */
export function* toolCall(call: ToolCall, view: View): Iterable<Line> {
  const label = styled(`→ ${call.name}`, 'yellow')
  yield view.full ? label : brief([label, ...argumentsInBrief(call)], view)
  for (const [key, text] of view.full ? argumentsOf(call) : []) {
    if (!text.includes('\n')) yield [styled(`  ${key}: `, 'dim'), text]
    else yield* [styled(`  ${key}:`, 'dim'), ...linesOf(text).map((line) => `    ${line}`)]
  }
}

export function argumentsInBrief(call: ToolCall): Span[] {
  const fields = argumentsOf(call)
  return fields.flatMap(([key, text]) => [styled(fields.length > 1 ? ` ${key}=` : ' ', 'dim'), styled(oneLine(text))])
}

/** Models write arguments as JSON text, and do not always finish it. */
function argumentsOf(call: ToolCall): [name: string, text: string][] {
  try {
    const value: unknown = JSON.parse(call.arguments)
    if (isObject(value)) return Object.entries(value).map(([name, field]) => [name, asText(field)])
  } catch {
    // Shown as it was written, below.
  }
  return call.arguments === '' ? [] : [['arguments', call.arguments]]
}

export function asText(value: Json | undefined): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '')
}
