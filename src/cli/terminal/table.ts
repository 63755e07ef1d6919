import { outputWidth, printLines } from './output.ts'
import { type Line, spansOf, styled } from './text.ts'
import { clipLine, widthOf } from './width.ts'

export interface Column {
  title: string
  align?: 'right'
  /** Which side of a cell gives way on a narrow terminal. Without it, the column is never cut. */
  cut?: 'end' | 'start'
}

const GAP = '  '
const NARROWEST = 8
/** One huge cell does not pad every other row to its width. */
const WIDEST = 120

export function printTable(columns: readonly Column[], rows: readonly (readonly Line[])[]): Promise<void> {
  return printLines(tableLines(columns, rows, outputWidth()))
}

/** A heading and rows, aligned by the columns that text takes on a terminal. */
export function* tableLines(
  columns: readonly Column[],
  rows: readonly (readonly Line[])[],
  width: number,
): Iterable<Line> {
  const grid = [columns.map(({ title }) => styled(title, 'bold')), ...rows].map((row) => row.map(measured))
  const wanted = columns.map((_, index) => grid.reduce((most, row) => Math.max(most, row[index]?.width ?? 0), 0))
  const widths = fitted(columns, wanted, width)
  for (const row of grid) {
    const last = row.findLastIndex((cell) => cell.width > 0)
    yield row.slice(0, last + 1).flatMap((whole, index) => {
      const { align, cut } = columns[index] ?? {}
      const room = widths[index] ?? 0
      const cell = cut && width < Infinity && whole.width > room ? measured(clipLine(whole.spans, room, cut)) : whole
      const padding = ' '.repeat(Math.max(0, room - cell.width))
      const gap = index === 0 ? '' : GAP
      return align === 'right' ? [gap, padding, ...cell.spans] : [gap, ...cell.spans, index === last ? '' : padding]
    })
  }
}

/** Like `tableLines`, but where no cutting would make the table fit, each row is a list of its fields. */
export function tableOrRecords(columns: readonly Column[], rows: readonly (readonly Line[])[], width: number): Line[] {
  const table = [...tableLines(columns, rows, width)]
  if (width === Infinity || table.every((line) => widthOf(line) <= width)) return table
  const fields = rows.flatMap((row) => [...row.map((cell, at) => [styled(columns[at]?.title ?? '', 'bold'), cell]), []])
  const cut: Column = { title: '', cut: 'end' }
  return [...tableLines([cut, cut], fields, width)].slice(1)
}

function measured(cell: Line) {
  const spans = spansOf(cell).map(({ text, styles }) => styled(text.replaceAll('\t', ' '), ...styles))
  return { spans, width: widthOf(spans) }
}

/** Narrows the widest of the columns that may be cut, until the table fits or none can give more. */
function fitted(columns: readonly Column[], wanted: number[], width: number): number[] {
  const cappedAt = (cap: number) => wanted.map((each, index) => Math.min(each, columns[index]?.cut ? cap : WIDEST))
  const total = (widths: number[]) => widths.reduce((sum, each) => sum + each + GAP.length, -GAP.length)
  let cap = WIDEST
  while (cap > NARROWEST && total(cappedAt(cap)) > width) cap--
  return cappedAt(cap)
}
