import { createRequire } from 'node:module'
import { type Line, render, type Span, safeText, spansOf, styled } from './text.ts'

// Both are slow to load, and many runs measure nothing.
let measure: typeof import('string-width').default | undefined
let graphemes: Intl.Segmenter | undefined

function stringWidth(text: string): number {
  measure ??= (createRequire(import.meta.url)('string-width') as typeof import('string-width')).default
  return measure(text)
}

/** The terminal columns that a line takes. */
export function widthOf(line: Line): number {
  return stringWidth(render(line, false))
}

/** Cuts text to `width` columns, with an ellipsis in place of its end or, as suits a path, its start. */
export function clip(text: string, width: number, cut: 'end' | 'start' = 'end'): string {
  if (width === Infinity) return text
  // Only so much can show, and measuring megabytes is slow.
  const reach = (width + 1) * 16
  const near = safeText(cut === 'end' ? text.slice(0, reach) : text.slice(-reach))
  if (text.length <= reach && stringWidth(near) <= width) return near
  graphemes ??= new Intl.Segmenter()
  const parts = Array.from(graphemes.segment(near), ({ segment }) => segment)
  let kept = ''
  let room = width - 1
  for (const part of cut === 'end' ? parts : parts.reverse()) {
    room -= stringWidth(part)
    if (room < 0) break
    kept = cut === 'end' ? kept + part : part + kept
  }
  return cut === 'end' ? `${kept}…` : `…${kept}`
}

/** Like `clip`, and keeps the styles. */
export function clipLine(line: Line, width: number, cut: 'end' | 'start' = 'end'): Span[] {
  const spans = spansOf(line)
  const kept: Span[] = []
  let room = width
  for (const { text, styles } of cut === 'end' ? spans : spans.reverse()) {
    if (room <= 0) break
    const shown = clip(text, room, cut)
    kept.push(styled(shown, ...styles))
    room = shown.length < text.length ? 0 : room - widthOf(shown)
  }
  return cut === 'end' ? kept : kept.reverse()
}
