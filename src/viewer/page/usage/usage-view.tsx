import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import { useAnswer } from '../asking.ts'
import { compact, costOf, counted, dollars, duration, exact, projectOf, tokensOf } from '../format.ts'
import { hrefOf, type Route, useTitle } from '../route.ts'
import type { Figures, UsageReport } from '../wire.ts'
import { DayChart, type Measure } from './day-chart.tsx'

const TOKENS: Measure = { name: 'Tokens', of: tokensOf, format: compact }
const COST: Measure = { name: 'Cost', of: ({ cost = 0 }) => cost, format: dollars }
const FIRST_ROWS = 8

interface Bar {
  name: ComponentChildren
  value: number
  cells: ComponentChildren[]
}

/** A bar chart that is also its own table, the longest bar first. */
function Bars({ title, heads, bars }: { title: string; heads: string[]; bars: Bar[] }) {
  const [isWhole, setWhole] = useState(false)
  const sorted = bars.toSorted((a, b) => b.value - a.value)
  return (
    <section class="card">
      <h2>{title}</h2>
      {bars.length === 0 && <p class="remark">None in this time.</p>}
      <table hidden={bars.length === 0}>
        <thead>
          <tr>
            {heads.map((head) => (
              <th key={head}>{head}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted.slice(0, isWhole ? undefined : FIRST_ROWS).map(({ name, value, cells }, row) => (
            <tr key={row}>
              <th scope="row">
                {name}
                <span class="bar" style={{ width: `${(100 * value) / (sorted[0]?.value || 1)}%` }} />
              </th>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {!isWhole && bars.length > FIRST_ROWS && (
        <button type="button" class="quiet" onClick={() => setWhole(true)}>
          Show all {exact(bars.length)}
        </button>
      )}
    </section>
  )
}

function Report({ report, measure }: { report: UsageReport; measure: Measure }) {
  const { total, days, models, projects, tools, unreadable } = report
  if (total.calls + tools.length === 0) return <p class="aside">No model was called in this time.</p>
  const barOf = (name: ComponentChildren, figures: Figures): Bar => ({
    name,
    value: measure.of(figures),
    cells: [compact(tokensOf(figures)), costOf(figures)],
  })
  const projectLink = (cwd: string) => (
    <a href={hrefOf({ cwd })} title={cwd}>
      {projectOf(cwd)}
    </a>
  )
  const totals = {
    Cost: costOf(total),
    Tokens: compact(tokensOf(total)),
    'Read from the cache': `${Math.round((100 * total.cacheReadTokens) / (tokensOf(total) || 1))}%`,
    'Model calls': exact(total.calls),
  }
  return (
    <>
      <dl class="totals">
        {Object.entries(totals).map(([name, value]) => (
          <div key={name} class="card">
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {total.unpricedCalls > 0 && (
        <p class="remark">
          The cost lacks {counted(total.unpricedCalls, 'call')} to models without a price. Give theirs with --prices.
        </p>
      )}
      {unreadable && <p class="remark">Only counted up to their damage: {counted(unreadable.length, 'session')}.</p>}
      <section class="card">
        <h2>{measure.name} by day</h2>
        <DayChart report={report} measure={measure} />
        <table class="unseen">
          <tbody>
            {days.map((row, index) => (
              <tr key={index}>
                <th scope="row">
                  {row.day} {row.model}
                </th>
                <td>{measure.format(measure.of(row))}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      <div class="pair">
        <Bars
          title={`${measure.name} by model`}
          heads={['Model', 'Tokens', 'Cost']}
          bars={models.map((row) => barOf(row.name ?? 'Unknown', row))}
        />
        <Bars
          title={`${measure.name} by project`}
          heads={['Project', 'Tokens', 'Cost']}
          bars={projects.map((row) => barOf(row.name ? projectLink(row.name) : 'None', row))}
        />
        <Bars
          title="Tools by time"
          heads={['Tool', 'Median', 'Total']}
          bars={tools.map(({ name, medianMs, totalMs }) => ({
            name,
            value: totalMs,
            cells: [medianMs !== undefined && duration(medianMs), duration(totalMs)],
          }))}
        />
        <Bars
          title="Tools by errors"
          heads={['Tool', 'Calls', 'Errors']}
          bars={tools
            .filter(({ errors }) => errors > 0)
            .map(({ name, calls, errors }) => ({ name, value: errors, cells: [exact(calls), exact(errors)] }))}
        />
      </div>
    </>
  )
}

function Switch({
  route,
  name,
  label,
  choices,
}: {
  route: Route
  name: 'by' | 'days'
  label: string
  choices: [string, string?][]
}) {
  return (
    <nav class="switch" aria-label={label}>
      {choices.map(([text, value]) => (
        <a key={text} href={hrefOf({ ...route, [name]: value })} aria-current={route[name] === value}>
          {text}
        </a>
      ))}
    </nav>
  )
}

/** The midnight that begins the last so many days, today included. */
function startOfDays(days: number): number {
  const now = new Date()
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1 - days).getTime()
}

export function UsageView({ route }: { route: Route }) {
  useTitle('Usage')
  const since = /^[1-9]\d{0,3}$/.test(route.days ?? '') ? startOfDays(Number(route.days)) : undefined
  const { answer, failure } = useAnswer('usage', { since }, { follows: { restMs: 5000 } })
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable from the keyboard.
    <section class="scroller usage" tabIndex={0} aria-label="Usage">
      <div>
        <div class="controls">
          <h1>Usage</h1>
          <Switch route={route} name="by" label="Measure" choices={[['Tokens'], ['Cost', 'cost']]} />
          <Switch
            route={route}
            name="days"
            label="Period"
            choices={[['7 days', '7'], ['30 days', '30'], ['All time']]}
          />
        </div>
        {failure && <p class="problem">{failure}</p>}
        {!failure && !answer && <p class="aside later">Counting… The first count reads every session.</p>}
        {answer && <Report report={answer} measure={route.by === 'cost' ? COST : TOKENS} />}
      </div>
    </section>
  )
}
