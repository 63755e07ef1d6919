// A large commit is sealed before it is stored. Loose, it would be written, zeroed and written again, all through the WAL.
import type { Block, EncodedBlock } from '../../codec/encode.ts'
import { FULL_WEIGHT } from '../../codec/seal.ts'
import type { Head, Ownership, Shared } from './engine.ts'
import type { Sealer } from './sealer.ts'

/** A first commit is often a whole log. A later one must fill a block, or the log would be cut into small ones. */
const LEAST_WEIGHT = { first: FULL_WEIGHT / 4, later: FULL_WEIGHT }

export interface SealedAhead {
  log: number
  blocks: Block[]
  shared: Shared
}

/**
 * Undefined if the blocks are to be stored loose. They are stamped, and no loose block lies before them. `log` is absent
 * for a first commit.
 */
export async function sealAhead(
  sealer: Sealer,
  ownership: Ownership,
  { log: known, salt, baseEnd }: Pick<Head, 'salt' | 'baseEnd'> & { log?: number },
  blocks: readonly EncodedBlock[],
): Promise<SealedAhead | undefined> {
  const weight = blocks.reduce((sum, block) => sum + block.weight, 0)
  if (!ownership.reserve || weight < LEAST_WEIGHT[known === undefined ? 'first' : 'later'] || sealer.isBehind) {
    return undefined
  }
  // The keys of shared strings depend on the log's.
  const log = known ?? (await ownership.reserve())
  try {
    return { log, ...(await sealer.sealAhead({ log, salt, from: baseEnd, to: baseEnd }, blocks)) }
  } catch {
    // No append fails for a seal. The one that follows the commit reports the cause.
    return undefined
  }
}
