import type { Row } from './case.ts'

export const figure = (value: number) => Number(value.toPrecision(3)).toLocaleString('en', { maximumFractionDigits: 4 })

function verdict({ figures, lead, atMost }: Row): string {
  const goals = []
  if (atMost) goals.push([`at most ${figure(atMost)}`, Object.values(figures)[0] <= atMost])
  if (lead?.atLeast) goals.push([`${lead.atLeast}x`, lead.times >= lead.atLeast])
  return goals.map(([goal, isMet]) => `${goal}: ${isMet ? 'met' : 'missed'}`).join(', ')
}

export const TABLE_HEAD = '| Work | Unit | Figures | Lead | Goal |\n|---|---|---|---|---|'

export function tableRow(row: Row): string {
  const figures = Object.entries(row.figures).map(([name, value]) => `${name} ${figure(value)}`)
  const lead = row.lead ? `${figure(row.lead.times)}x ${row.lead.over}` : ''
  return `| ${[row.work, row.unit, figures.join(', '), lead, verdict(row)].join(' | ')} |`
}
