import { sameJson } from '../model/json.ts'
import { MiB } from '../model/limits.ts'
import type { SessionEvent } from '../model/types.ts'
import { type Bundle, bundle, unbundle } from './bundle.ts'
import { malformed } from './bytes.ts'
import { decodeBlock } from './decode.ts'
import { type Block, encodeBlocks } from './encode.ts'
import { type Envelope, Form, isIntact, stamp, unwrap } from './envelope.ts'

/** How much one seal takes in. Larger blocks compress better, and make reading a few events slower. */
const SEAL_WEIGHT = { [Form.sealed]: MiB, [Form.tight]: 4 * MiB }
/** A sealed block of this weight is left as it is. A lighter one is sealed again with what follows it. */
const FULL_WEIGHT = 0.375 * MiB

export function isFull({ form, weight }: Envelope): boolean {
  return form !== Form.loose && weight >= FULL_WEIGHT
}

/** Tells a stored block from any other that may since have taken its place. */
export interface BlockMark {
  start: number
  /** Its first four bytes. */
  checksum: Uint8Array
}

/** Blocks that hold the same events as those stored from `first` to `last`, inclusive. */
export interface Swap {
  first: BlockMark
  last: BlockMark
  blocks: Bundle
}

export interface Sealed {
  /** Absent if the blocks are as good as they get. */
  swap?: Swap
  /** The seq after the last event that was taken in. */
  end: number
  /** The weight of the loose blocks that were taken in. */
  looseWeight: number
  /** The last new block, unless it is full. */
  partial?: { start: number; weight: number }
}

/**
 * Seals the first blocks of a chain, leaving out events from `to` on. The new blocks are decoded and compared
 * with the old ones before they are returned.
 */
export function seal(stored: Bundle, salt: number, form: keyof typeof SEAL_WEIGHT, to: number): Sealed {
  const taken: (Block & { envelope: Envelope })[] = []
  let end = stored.marks[0] as number
  let weight = 0
  let looseWeight = 0
  for (const { start, bytes } of unbundle(stored)) {
    if (start !== end || !isIntact(bytes, salt, start))
      throw malformed(`at seq ${end} is missing or fails its checksum`)
    const envelope = unwrap(bytes)
    taken.push({ start, bytes, envelope })
    end += envelope.count
    weight += envelope.weight
    if (envelope.form === Form.loose) looseWeight += envelope.weight
    if (weight >= SEAL_WEIGHT[form] || end >= to) break
  }
  const [first, last] = [taken[0], taken.at(-1)]
  if (!first || !last) throw malformed('is missing')
  if (first === last && first.envelope.form === Form.tight && end <= to) return { end, looseWeight }

  const events: SessionEvent[] = []
  for (const { start, envelope } of taken) decodeBlock(envelope, start, events, to)
  const blocks = encodeBlocks(events, form, 2 * SEAL_WEIGHT[form])
  const again: SessionEvent[] = []
  let partial: Sealed['partial']
  for (const { start, bytes } of blocks) {
    stamp(bytes, salt, start)
    const envelope = unwrap(bytes)
    decodeBlock(envelope, start, again)
    partial = isFull(envelope) ? undefined : { start, weight: envelope.weight }
  }
  if (!sameJson(events, again)) throw new Error('a sealed block did not decode to its events, so it was not stored')
  const swap = { first: markOf(first), last: markOf(last), blocks: bundle(blocks) }
  return { swap, end: Math.min(end, to), looseWeight, partial }
}

function markOf({ start, bytes }: Block): BlockMark {
  return { start, checksum: Uint8Array.from(bytes.subarray(0, 4)) }
}
