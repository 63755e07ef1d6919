import { MiB } from '../model/limits.ts'
import { type Bundle, unbundle } from './bundle.ts'
import { malformed } from './bytes.ts'
import { decodePieces } from './decode.ts'
import type { Block } from './encode.ts'
import { CHECKSUM_BYTES, type Envelope, Form, isIntact, unwrap } from './envelope.ts'
import { hasStringsToShare, type Packed, type PackPlan, pack, SEAL_WEIGHT } from './pack.ts'
import { endOfPiece, isPlain, isRun, type Piece } from './verbatim.ts'

/** A sealed block of this weight is left as it is. A lighter one is sealed again with what follows it. */
export const FULL_WEIGHT = 0.375 * MiB

/** A long log's latest events are read most, by resumes, forks and lists. They get a small block of their own. */
const LATEST_EVENTS = 128
const LATEST_APART_FROM = MiB / 16

export function isFull({ form, weight }: Envelope): boolean {
  return form !== Form.loose && weight >= FULL_WEIGHT
}

/** Tells stored blocks from any others that may since have taken their place. */
export interface Replaced {
  /** The starts of the first and of the last. */
  first: number
  last: number
  /** The first four bytes of each, in order. */
  checksums: Uint8Array
}

/** Blocks that take the place of stored ones, and cover the same seqs unless a deleted log is being cut. */
export interface Swap extends Replaced, Packed {}

export interface Sealed {
  /** Absent if the blocks are as good as they get. */
  swap?: Swap
  /** The seq after the last event that was taken in. */
  end: number
  /** The weight of the loose blocks that were taken in. */
  looseWeight: number
  /** The new blocks after the last full one. */
  partial?: { start: number; weight: number }
}

export interface SealPlan extends PackPlan {
  /** Events from this seq on are left out. */
  cutAt?: number
  /** The head of a log that is expected to rest there. */
  restsAt?: number
}

/** Seals the first blocks of a chain. */
export function seal(stored: Bundle, plan: SealPlan): Sealed {
  const { salt, form, cutAt: to = Infinity, restsAt } = plan
  const taken: Block[] = []
  const runs: Piece[] = []
  let end = stored.marks[0] as number
  let weight = 0
  let looseWeight = 0
  let isTight = false
  for (const block of unbundle(stored)) {
    const { start, bytes } = block
    if (start !== end || !isIntact(bytes, salt, start))
      throw malformed(`at seq ${end} is missing or fails its checksum`)
    const envelope = unwrap(bytes)
    isTight = taken.push(block) === 1 && envelope.form === Form.tight
    for (const run of piecesOf(envelope, start, to)) runs.push(run)
    end += envelope.count
    weight += envelope.weight
    if (envelope.form === Form.loose) looseWeight += envelope.weight
    if (weight >= SEAL_WEIGHT[form] || end >= to) break
  }
  if (taken.length === 0) throw malformed('is missing')
  // A tight block of release 0.1 may still hold strings to share.
  if (isTight && end <= to && !hasStringsToShare(runs.filter(isRun))) return { end, looseWeight }

  const apartFrom = end === restsAt && weight >= LATEST_APART_FROM ? end - LATEST_EVENTS : end
  const parts = [runs.filter((run) => endOfPiece(run) <= apartFrom), runs.filter((run) => endOfPiece(run) > apartFrom)]
  const swap = { ...replacing(taken), ...pack(parts, plan) }
  return { swap, end: Math.min(end, to), looseWeight, partial: partialOf(swap.blocks) }
}

/** Inside a loose block, runs were found already. Only an event at either end may join one in the next block. */
function piecesOf(envelope: Envelope, start: number, to: number): Piece[] {
  const last = envelope.form === Form.loose ? start + envelope.count - 1 : start
  return decodePieces(envelope, start, (seq, lengths, text) => seq > start && seq < last && isPlain(lengths, text), to)
}

/** `blocks` are neighbours, and at least one. */
export function replacing(blocks: readonly Block[]): Replaced {
  const checksums = new Uint8Array(blocks.length * CHECKSUM_BYTES)
  for (const [index, { bytes }] of blocks.entries()) {
    for (let at = 0; at < CHECKSUM_BYTES; at++) checksums[index * CHECKSUM_BYTES + at] = bytes[at] as number
  }
  return { first: (blocks[0] as Block).start, last: (blocks.at(-1) as Block).start, checksums }
}

function partialOf(blocks: Bundle): Sealed['partial'] {
  let partial: Sealed['partial']
  for (const { start, bytes } of unbundle(blocks)) {
    const envelope = unwrap(bytes)
    const weight = (partial?.weight ?? 0) + envelope.weight
    partial = isFull(envelope) ? undefined : { start: partial?.start ?? start, weight }
  }
  return partial
}
