import { resolve, win32 } from 'node:path'
import { InvalidArgumentError } from 'commander'
import { expandHome } from './with-store.ts'

const UNITS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 7 * 86_400_000 }

export function moment(value: string): number {
  const [, count, unit = ''] = /^(\d{1,6})([mhdw])$/.exec(value) ?? []
  const time = count ? Date.now() - Number(count) * (UNITS[unit] ?? 0) : Date.parse(`${value}T00:00`)
  if (Number.isNaN(time)) throw new InvalidArgumentError('Expected a date, such as 2026-03-01, or an age, such as 7d.')
  return time
}

export function directory(value: string): string {
  return win32.isAbsolute(value) ? value : resolve(expandHome(value))
}
