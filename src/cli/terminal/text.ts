// Colour is data until `render`, so no text, stored or not, can carry an escape sequence of its own to a terminal.
import { styleText } from 'node:util'

export type Style = 'bold' | 'dim' | 'italic' | 'red' | 'green' | 'yellow' | 'blue' | 'magenta' | 'cyan'

export interface Span {
  text: string
  styles: Style[]
}

/** One line of output. A line break in it is shown, not obeyed: split longer text with `linesOf`. */
export type Line = string | Span | readonly (string | Span)[]

export function styled(text: string, ...styles: Style[]): Span {
  return { text, styles }
}

export function spansOf(line: Line): Span[] {
  return [line].flat().map((part) => (typeof part === 'string' ? styled(part) : part))
}

/** C0 and C1 controls but tab, line separators, and the marks that reorder text. */
const UNSAFE = /(?!\t)[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu

/** Spells out what a terminal would act on. The spelling is JSON's, so JSON keeps its value. */
export function safeText(text: string): string {
  return text.replace(UNSAFE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export function render(line: Line, hasColour: boolean): string {
  if (typeof line === 'string') return safeText(line)
  const paint = ({ text, styles }: Span) =>
    hasColour && styles.length > 0 ? styleText(styles, safeText(text), { validateStream: false }) : safeText(text)
  return spansOf(line).map(paint).join('')
}

/** Without empty lines at the end. */
export function linesOf(text: string): string[] {
  return text.trimEnd().split(/\r?\n/)
}

/** For titles and snippets: each run of white space becomes one space. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim()
}
