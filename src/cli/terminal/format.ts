const DAY_MS = 86_400_000

/** In milliseconds, longest first. Ages are printed as options take them. */
export const AGE_UNITS: Record<string, number> = {
  y: 365 * DAY_MS,
  mo: 30 * DAY_MS,
  w: 7 * DAY_MS,
  d: DAY_MS,
  h: DAY_MS / 24,
  min: 60_000,
}

/** 1234567 as `1,234,567`. */
export function formatCount(count: number): string {
  return count.toLocaleString('en-US')
}

/** `1 session`, `2 sessions`. */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** In decimal units, as `2.4 MB`. */
export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3))
  return power === 0 ? `${bytes} B` : `${(bytes / 1000 ** power).toFixed(1)} ${'kMGT'[power - 1]}B`
}

/** How long ago, as `5min` or `3d`. */
export function formatAge(time: number, now = Date.now()): string {
  const age = Object.entries(AGE_UNITS).find(([, length]) => now - time >= length)
  return age ? `${Math.floor((now - time) / age[1])}${age[0]}` : 'now'
}

/** Local time, as `2026-03-01 14:05`. A stored time may lie beyond what a `Date` holds. */
export function formatTime(time: number): string {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000)
  return Number.isNaN(local.getTime()) ? String(time) : local.toISOString().slice(0, -8).replace('T', ' ')
}
