// A reply is stored twice: as its deltas, and whole. In one block the second costs almost nothing, so it is not shared.
import type { Json } from '../model/types.ts'
import type { Run } from './run.ts'

const SAMPLE_LENGTH = 48
export const FEWEST_PIECES = 64
/** Bounds the work on a seal with very many long strings. The rest are shared. */
const SEARCHED_LENGTH = 1 << 27

/** Gives a test of whether the runs also hold a text in pieces. It only guesses, from a sample. */
export function streamedAmong(runs: readonly Run[]): (text: string) => boolean {
  let pieces: string | undefined
  let searched = 0
  return (text) => {
    pieces ??= runs.map((run) => (run.slot > 0 ? run.text : piecesIn(run.body))).join('')
    searched += pieces.length
    if (searched > SEARCHED_LENGTH || text.length > 2 * pieces.length) return false
    const middle = text.length >> 1
    return pieces.includes(text.slice(middle, middle + SAMPLE_LENGTH))
  }
}

/** Deltas may also lie inside an event, as a long array of short strings. */
function piecesIn(value: Json | undefined): string {
  if (typeof value !== 'object' || value === null) return ''
  const isPiece = (item: Json) => typeof item === 'string' && item.length < SAMPLE_LENGTH * 4
  if (Array.isArray(value) && value.length >= FEWEST_PIECES && value.every(isPiece)) return value.join('')
  return Object.values(value).map(piecesIn).join('')
}
