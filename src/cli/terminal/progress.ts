import { setStatus } from './output.ts'
import { oneLine, styled } from './text.ts'
import { clip } from './width.ts'

const REDRAW_MS = 100
const BAR_WIDTH = 20

/** Says what is being done and, where that is known, how far it has come. Cheap enough to call for every item. */
export type Progress = (label: string, done?: number, total?: number) => void

/** Shows the progress of `work` on a terminal's stderr, and leaves no trace. Quick work shows none. */
export async function withProgress<T>(work: (progress: Progress) => Promise<T>): Promise<T> {
  let drawnAt = performance.now()
  try {
    return await work((label, done, total) => {
      if (!process.stderr.isTTY || performance.now() - drawnAt < REDRAW_MS) return
      drawnAt = performance.now()
      const text = done !== undefined && total ? `${bar(done / total)} ${oneLine(label)}` : oneLine(label)
      // A line that wraps could not be erased.
      setStatus(styled(clip(text, (process.stderr.columns || 80) - 1), 'dim'))
    })
  } finally {
    setStatus(undefined)
  }
}

function bar(fraction: number): string {
  const share = Math.min(1, Math.max(0, fraction))
  const filled = '█'.repeat(Math.round(share * BAR_WIDTH))
  return `${filled.padEnd(BAR_WIDTH, '░')} ${String(Math.floor(share * 100)).padStart(3)}%`
}
