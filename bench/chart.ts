import type { Row } from './case.ts'
import { figure } from './report.ts'

const LEFT = 330
const WIDTH = 760
const LINE = 26
const DECADE = 120

/** An SVG with a bar for each lead, on a logarithmic scale. */
export function chartOf(rows: Row[]): string {
  const leads = rows.filter((row) => row.lead)
  const height = leads.length * LINE + 64
  const x = (times) => (LEFT + Math.max(Math.log10(times), 0) * DECADE).toFixed(1)
  const text = (left, top, words, anchor = 'start') =>
    `<text x="${left}" y="${top}" text-anchor="${anchor}">${words.replace(/[<&]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</text>`
  const grid = [1, 10, 100, 1000].flatMap((times) => [
    `<path d="M${x(times)} 32V${height - 28}" stroke="#d0d7de"/>`,
    text(x(times), height - 12, `${figure(times)}x`, 'middle'),
  ])
  const bars = leads.flatMap(({ work, lead }, index) => {
    const top = 38 + index * LINE
    return [
      text(LEFT - 8, top + 13, work, 'end'),
      `<path d="M${LEFT} ${top + 9}H${x(lead.times)}" stroke="#1f6feb" stroke-width="18"/>`,
      text(Number(x(lead.times)) + 6, top + 13, `${figure(lead.times)}x ${lead.over}`),
    ]
  })
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="13">`,
    '<title>How many times smaller or faster turnkeep is</title>',
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    text(WIDTH / 2, 20, 'How many times smaller or faster turnkeep is', 'middle'),
    ...grid,
    ...bars,
    '</svg>\n',
  ].join('\n')
}
