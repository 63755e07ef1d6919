import type { FoundSession, SessionDescription } from '../../reading/types.ts'
import type { Figures } from './wire.ts'

const COMPACT = { notation: 'compact', maximumFractionDigits: 1 } as const
const DOLLARS = { style: 'currency', currency: 'USD' } as const
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' })
const DAY_MS = 86_400_000
const AGES = { y: 365 * DAY_MS, mo: 30 * DAY_MS, d: DAY_MS, h: DAY_MS / 24, min: 60_000 }

export const compact = (count: number) => count.toLocaleString('en-US', COMPACT)
export const exact = (count: number) => count.toLocaleString('en-US')
export const counted = (count: number, noun: string) => `${exact(count)} ${noun}${count === 1 ? '' : 's'}`
export const dollars = (cost: number) => (cost > 0 && cost < 0.005 ? '<$0.01' : cost.toLocaleString('en-US', DOLLARS))

/** A stored time may lie beyond what a `Date` holds. */
export function moment(time: number): string {
  return Number.isNaN(new Date(time).getTime()) ? String(time) : MOMENT.format(time)
}

export function age(time: number): string {
  const past = Date.now() - time
  const [unit, length] = Object.entries(AGES).find(([, each]) => past >= each) ?? []
  return length ? `${Math.floor(past / length)} ${unit}` : 'now'
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`
  const seconds = Math.round(ms / 1000)
  const minutes = Math.floor(seconds / 60)
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}

export function tokensOf(figures: Figures): number {
  return figures.inputTokens + figures.cacheReadTokens + figures.cacheWriteTokens + figures.outputTokens
}

/** A cost that is not known is never shown as 0, and one that lacks some calls says so with a plus. */
export function costOf({ cost, calls, unpricedCalls, unrecordedCalls }: Figures): string {
  if (cost !== undefined) return dollars(cost) + (unpricedCalls > 0 ? '+' : '')
  return calls === 0 ? '' : unrecordedCalls === calls ? 'not recorded' : 'unpriced'
}

/** The last part of a directory of any platform. */
export function projectOf(cwd: string | undefined): string | undefined {
  return cwd?.split(/[\\/]/).findLast(Boolean) ?? cwd
}

export function titleOf(session: FoundSession & Pick<SessionDescription, 'prompt'>): string {
  return session.title || session.prompt || session.header.id
}
