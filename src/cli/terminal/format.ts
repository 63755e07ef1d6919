const AGES = [
  ['y', 365 * 86_400_000],
  ['mo', 30 * 86_400_000],
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
] as const

/** 1234567 as `1,234,567`. */
export function formatCount(count: number): string {
  return count.toLocaleString('en-US')
}

/** `1 session`, `2 sessions`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`
}

/** In decimal units, as `2.4 MB`. */
export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3))
  return power === 0 ? `${bytes} B` : `${(bytes / 1000 ** power).toFixed(1)} ${'kMGT'[power - 1]}B`
}

/** How long ago, as `5m` or `3d`. */
export function formatAge(time: number, now = Date.now()): string {
  const age = AGES.find(([, length]) => now - time >= length)
  return age ? `${Math.floor((now - time) / age[1])}${age[0]}` : 'now'
}

/** Local time, as `2026-03-01 14:05`. A stored time may lie beyond what a `Date` holds. */
export function formatTime(time: number): string {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000)
  return Number.isNaN(local.getTime()) ? String(time) : local.toISOString().slice(0, -8).replace('T', ' ')
}
