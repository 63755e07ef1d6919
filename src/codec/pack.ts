// Turns runs into sealed blocks and shared strings. All of it is decoded and compared before it is returned.
import { MiB } from '../model/limits.ts'
import { type Bundle, bundle } from './bundle.ts'
import { decodePieces } from './decode.ts'
import { encodeBlocks } from './encode.ts'
import { type Effort, Form, type SealedForm, stamp, unwrap } from './envelope.ts'
import { withReferences, withStrings } from './references.ts'
import type { Run } from './run.ts'
import { decodeString, encodeString, plainStringOf, type SharedString } from './shared-string.ts'
import { streamedAmong } from './streamed.ts'
import { isRun, mergePieces, type Piece, samePieces } from './verbatim.ts'

/** How much one seal takes in. Larger blocks compress better, and make reading a few events slower. */
export const SEAL_WEIGHT = { [Form.sealed]: MiB, [Form.tight]: 4 * MiB }

export interface PackPlan {
  salt: number
  form: SealedForm
  /** The oldest log in the chain of bases. Strings are shared within it. Without it, they stay in their blocks. */
  family?: number
  /** By default, that of the form. */
  effort?: Effort
}

/** The block that starts at `start` refers to the string `key`. */
export interface StringUse {
  start: number
  key: string
}

export interface Packed {
  blocks: Bundle
  /** Each once, for all the references in `blocks`. */
  uses: StringUse[]
  /** Each once. A reference that the runs had already adds none. */
  strings: SharedString[]
}

/** `parts` have consecutive seqs, and each of them begins a block. */
export function pack(parts: readonly Piece[][], { salt, form, family, effort = form }: PackPlan): Packed {
  const strings = new Map<string, SharedString>()
  const readBack = new Map<string, string>()

  const merged = parts.map(mergePieces)
  const wasStreamed = streamedAmong(merged.flat().filter(isRun))
  const verbatim = new Set(parts.flat().flatMap((piece) => (isRun(piece) ? [] : piece.seq)))

  function share(text: string): string | undefined {
    if (wasStreamed(text)) return undefined
    const plain = plainStringOf(text, family as number)
    if (!strings.has(plain.key)) {
      const stored = encodeString(plain, effort)
      strings.set(plain.key, stored)
      readBack.set(plain.key, decodeString(stored))
    }
    return plain.key
  }

  const shortened = new Set<number>()
  function shorten(run: Piece): Piece {
    const short = family === undefined || !isRun(run) ? run : withReferences(run, share)
    if (short !== run) shortened.add(run.seq)
    return short
  }

  const blocks = merged.flatMap((part) => encodeBlocks(part.map(shorten), form, 2 * SEAL_WEIGHT[form], effort))
  const uses: StringUse[] = []
  const again = blocks.flatMap(({ start, bytes }) => {
    stamp(bytes, salt, start)
    const runs = decodePieces(unwrap(bytes), start, (seq) => verbatim.has(seq))
    for (const key of keysOf(runs.filter(isRun))) uses.push({ start, key })
    return runs.map((run) =>
      isRun(run) && shortened.has(run.seq) ? withStrings(run, (key) => readBack.get(key)) : run,
    )
  })
  if (!samePieces(parts.flat(), again)) {
    throw new Error('a sealed block did not decode to its events, so it was not stored')
  }
  return { blocks: bundle(blocks), uses, strings: [...strings.values()] }
}

export function hasStringsToShare(runs: readonly Run[]): boolean {
  const wasStreamed = streamedAmong(runs)
  return runs.some((run) => withReferences(run, (text) => (wasStreamed(text) ? undefined : '')) !== run)
}

/** The shared strings that the runs refer to. */
export function keysOf(runs: readonly Run[]): Set<string> {
  const keys = new Set<string>()
  for (const { references } of runs) if (references) for (const { key } of references) keys.add(key)
  return keys
}
