import type { Block, EncodedBlock } from '../../codec/encode.ts'
import { Form, unwrap } from '../../codec/envelope.ts'
import { isFull } from '../../codec/seal.ts'
import { hasCode } from '../../model/errors.ts'
import { storageError } from '../../model/failures.ts'
import { MiB } from '../../model/limits.ts'
import type { Link, LogSpan } from './chain.ts'
import { RecentBlocks } from './recent-blocks.ts'
import type { Sealer } from './sealer.ts'

/** While a writer is open, loose blocks are sealed whenever they weigh this much. */
const SEAL_AT = 0.875 * MiB
/** Appends wait for sealing when it falls this far behind. */
const WAIT_AT = 4 * MiB
/** On closing, less than this is not worth a commit. */
const WORTH_SEALING = 2048

/** A log that grows without a writer never closes, so it is sealed whenever its loose blocks weigh this much. */
const SEAL_UNOWNED_AT = MiB / 32

/** The blocks of a growing log after its last full one, and when to seal them. */
export class Tail {
  readonly #sealer: Sealer
  readonly #location: string
  readonly #span: LogSpan
  readonly #recent: RecentBlocks
  #looseWeight = 0
  #partialWeight = 0
  /** After a failure, the weight at which to try again. */
  #retryAt = 0
  #sealing: Promise<void> | undefined

  /** `span` is empty, and at the log's first own seq. */
  constructor(sealer: Sealer, location: string, span: LogSpan) {
    this.#sealer = sealer
    this.#location = location
    this.#span = span
    this.#recent = new RecentBlocks(sealer.budget)
  }

  get from(): number {
    return this.#span.from
  }

  get to(): number {
    return this.#span.to
  }

  /** Takes note of a block that was stored before this writer came. */
  found({ start, envelope }: Link): void {
    this.#span.to = start + envelope.count
    if (envelope.form === Form.loose) this.#looseWeight += envelope.weight
    else if (this.#looseWeight > 0 || !isFull(envelope)) this.#partialWeight += envelope.weight
    else {
      this.#span.from = this.#span.to
      this.#partialWeight = 0
    }
  }

  /** Takes note of a commit, and starts sealing if it is time. */
  grew(head: number, blocks: readonly EncodedBlock[]): void {
    this.#span.to = head
    for (const block of blocks) {
      this.#looseWeight += block.weight
      this.#recent.add(block)
    }
    if (this.#looseWeight >= Math.max(SEAL_AT, this.#retryAt)) this.#sealing ??= this.#sealDownTo(SEAL_AT)
  }

  /** Like `grew`, for blocks that were sealed ahead. */
  grewSealed(blocks: readonly Block[]): void {
    for (const { start, bytes } of blocks) this.found({ start, envelope: unwrap(bytes) })
  }

  /** Whether all the log's blocks are sealed. */
  get isSealed(): boolean {
    return this.#looseWeight === 0 && !this.#sealing
  }

  /** Like `grew`, for a commit without a writer. It keeps no copy, since there may be no next commit for long. */
  grewUnowned(head: number, blocks: readonly EncodedBlock[]): void {
    this.#span.to = head
    for (const block of blocks) this.#looseWeight += block.weight
    if (this.#looseWeight < Math.max(SEAL_UNOWNED_AT, this.#partialWeight / 4, this.#retryAt)) return
    this.#sealing ??= this.#sealDownTo(SEAL_UNOWNED_AT, head)
  }

  /** What the next append must wait for, if anything. */
  get backlog(): Promise<void> | undefined {
    return this.#looseWeight >= WAIT_AT ? this.#sealing : undefined
  }

  /** Seals the rest. A partial block is rewritten only once it has grown by a share, so reopening stays cheap. */
  async finish(): Promise<void> {
    await this.#sealing
    if (this.#looseWeight >= Math.max(WORTH_SEALING, this.#partialWeight / 16)) await this.#sealDownTo(1, this.#span.to)
    this.#recent.clear()
  }

  async #sealDownTo(weight: number, restsAt?: number): Promise<void> {
    try {
      do {
        const sealed = await this.#sealer.sealFrom({ ...this.#span }, { form: Form.sealed, restsAt }, this.#recent)
        if (!sealed) break
        const isLast = sealed.end >= this.#span.to
        this.#span.from = sealed.partial && sealed.looseWeight > 0 ? sealed.partial.start : sealed.end
        this.#partialWeight = sealed.partial?.weight ?? 0
        // A compaction may have sealed some of what was counted as loose.
        this.#looseWeight = isLast ? 0 : this.#looseWeight - sealed.looseWeight
      } while (this.#looseWeight >= weight)
    } catch (cause) {
      // The loose blocks hold every event, so no append or close fails for this.
      this.#retryAt = this.#looseWeight + SEAL_AT
      if (!hasCode(cause, 'OWNERSHIP_LOST')) process.emitWarning(storageError(cause, this.#location))
    } finally {
      this.#sealing = undefined
    }
  }
}
