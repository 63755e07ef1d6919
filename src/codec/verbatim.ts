// A lone event is stored alike in every form of block. So a seal copies the bytes of those that it has no reason to open.
import { mergeRuns } from './find-runs.ts'
import { SHORTEST_SHARED } from './references.ts'
import { endOf, type Run, sameEvents } from './run.ts'
import { FEWEST_PIECES } from './streamed.ts'

/** A lone event that was not parsed, with its part of each section. */
export interface Verbatim {
  type: string
  seq: number
  time: number
  numbers: Buffer
  lengths: Buffer
  text: Buffer
}

export type Piece = Run | Verbatim

export function isRun(piece: Piece): piece is Run {
  return 'times' in piece
}

export function endOfPiece(piece: Piece): number {
  return isRun(piece) ? endOf(piece) : piece.seq + 1
}

/** Whether an event that takes so many bytes can hold neither a string to share nor the deltas of one. */
export function isPlain(lengthsBytes: number, textBytes: number): boolean {
  return lengthsBytes < FEWEST_PIECES && textBytes < SHORTEST_SHARED
}

/** Neighbouring runs become one list. */
function stretchesOf(pieces: readonly Piece[]): (Run[] | Verbatim)[] {
  const stretches: (Run[] | Verbatim)[] = []
  for (const piece of pieces) {
    const last = stretches.at(-1)
    if (!isRun(piece)) stretches.push(piece)
    else if (Array.isArray(last)) last.push(piece)
    else stretches.push([piece])
  }
  return stretches
}

/** The same events in as few runs as they allow. `pieces` is not changed. */
export function mergePieces(pieces: readonly Piece[]): Piece[] {
  return stretchesOf(pieces).flatMap<Piece>((stretch) => (Array.isArray(stretch) ? mergeRuns(stretch) : stretch))
}

/** Whether two lists have the same events, and the same of them verbatim. */
export function samePieces(left: readonly Piece[], right: readonly Piece[]): boolean {
  const [ours, theirs] = [stretchesOf(left), stretchesOf(right)]
  return ours.length === theirs.length && ours.every((a, at) => sameStretch(a, theirs[at] as Run[] | Verbatim))
}

function sameStretch(a: Run[] | Verbatim, b: Run[] | Verbatim): boolean {
  if (Array.isArray(a) || Array.isArray(b)) return Array.isArray(a) && Array.isArray(b) && sameEvents(a, b)
  const isSamePlace = a.type === b.type && a.seq === b.seq && a.time === b.time
  return isSamePlace && a.numbers.equals(b.numbers) && a.lengths.equals(b.lengths) && a.text.equals(b.text)
}
