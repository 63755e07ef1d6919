import { MiB } from '../model/limits.ts'
import { type Bundle, bundle, unbundle } from './bundle.ts'
import { malformed } from './bytes.ts'
import { decodeRuns } from './decode.ts'
import { type Block, encodeBlocks } from './encode.ts'
import { type Envelope, Form, isIntact, stamp, unwrap } from './envelope.ts'
import { mergeRuns } from './find-runs.ts'
import { endOf, type Run, sameEvents } from './run.ts'

/** How much one seal takes in. Larger blocks compress better, and make reading a few events slower. */
const SEAL_WEIGHT = { [Form.sealed]: MiB, [Form.tight]: 4 * MiB }
/** A sealed block of this weight is left as it is. A lighter one is sealed again with what follows it. */
const FULL_WEIGHT = 0.375 * MiB

/** A long log's latest events are read most, by resumes, forks and lists. They get a small block of their own. */
const LATEST_EVENTS = 128
const LATEST_APART_FROM = MiB / 16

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
  /** The new blocks after the last full one. */
  partial?: { start: number; weight: number }
}

export interface SealPlan {
  salt: number
  form: keyof typeof SEAL_WEIGHT
  /** Events from this seq on are left out. */
  cutAt?: number
  /** The head of a log that is expected to rest there. */
  restsAt?: number
}

/** Seals the first blocks of a chain. The new blocks are decoded and compared with the old before they are returned. */
export function seal(stored: Bundle, { salt, form, cutAt: to = Infinity, restsAt }: SealPlan): Sealed {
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

  const runs = taken.flatMap(({ start, envelope }) => decodeRuns(envelope, start, to))
  const apartFrom = end === restsAt && weight >= LATEST_APART_FROM ? end - LATEST_EVENTS : end
  const parts = [runs.filter((run) => endOf(run) <= apartFrom), runs.filter((run) => endOf(run) > apartFrom)]
  const blocks = parts.flatMap((part) => encodeBlocks(mergeRuns(part), form, 2 * SEAL_WEIGHT[form]))
  const again: Run[][] = []
  let partial: Sealed['partial']
  for (const { start, bytes } of blocks) {
    stamp(bytes, salt, start)
    const envelope = unwrap(bytes)
    again.push(decodeRuns(envelope, start))
    partial = isFull(envelope)
      ? undefined
      : { start: partial?.start ?? start, weight: (partial?.weight ?? 0) + envelope.weight }
  }
  if (!sameEvents(runs, again.flat()))
    throw new Error('a sealed block did not decode to its events, so it was not stored')
  const swap = { first: markOf(first), last: markOf(last), blocks: bundle(blocks) }
  return { swap, end: Math.min(end, to), looseWeight, partial }
}

function markOf({ start, bytes }: Block): BlockMark {
  return { start, checksum: Uint8Array.from(bytes.subarray(0, 4)) }
}
