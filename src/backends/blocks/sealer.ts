import { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import { type Bundle, bundle, unbundle } from '../../codec/bundle.ts'
import type { Block, EncodedBlock } from '../../codec/encode.ts'
import { Form } from '../../codec/envelope.ts'
import { type Packed, SEAL_WEIGHT } from '../../codec/pack.ts'
import type { Run } from '../../codec/run.ts'
import type { Sealed, SealPlan } from '../../codec/seal.ts'
import { type Remote, remote, type Thread } from '../../system/thread.ts'
import { ThreadPool } from '../../system/thread-pool.ts'
import type { LogSpan } from './chain.ts'
import type { Engine, Shared } from './engine.ts'
import type { Budget, RecentBlocks } from './recent-blocks.ts'
import type { SealMethods } from './seal-worker.ts'

const threads = new ThreadPool('seal')
/** On each thread, one seal computes while the next one fetches. More would only hold memory. */
const AT_ONCE = 2
/** When this many seals wait, as after many writers have closed together, a second thread helps. */
const LONG_QUEUE = 8
const KNOWN_FAMILIES = 10_000

/** Seals blocks on threads, so that neither the event loop nor commits wait for it. */
export class Sealer {
  readonly budget: Budget = { taken: 0 }
  readonly #engine: Engine
  readonly #limit = pLimit(AT_ONCE)
  readonly #families = new LRUCache<number, number>({ max: KNOWN_FAMILIES })
  readonly #worker: Remote<SealMethods> = remote((method, args) => this.#call(method, args))
  #lanes: { thread: Thread; calls: number }[] = []
  /** Each takes its thread for seconds. */
  #tightSeals = 0

  constructor(engine: Engine) {
    this.#engine = engine
  }

  /** Seals blocks from the one that holds `span.from`. Undefined if another process changed them meanwhile. */
  sealFrom(span: LogSpan, plan: Omit<SealPlan, 'salt'>, recent?: RecentBlocks): Promise<Sealed | undefined> {
    const tight = Number(plan.form === Form.tight)
    this.#tightSeals += tight
    return this.#limit(async () => {
      const copy = recent?.from(span.from)
      // The copy is out of date after a compaction, or if a repeated append was stored in other batches.
      let sealed = copy && (await this.#seal(copy, span, plan))
      sealed ??= await this.#seal(await this.#engine.blocks(span.log, span.from, span.to), span, plan)
      recent?.forgetBefore(sealed?.end ?? Infinity)
      return sealed
    }).finally(() => {
      this.#tightSeals -= tight
    })
  }

  /** Whether a seal that is asked for now would have to wait long. */
  get isBehind(): boolean {
    return this.#tightSeals > 0 || this.#limit.pendingCount >= LONG_QUEUE
  }

  /** Seals stamped blocks that are about to be committed. `span` is of their log, from its first own seq. */
  async sealAhead(span: LogSpan, loose: readonly EncodedBlock[]): Promise<{ blocks: Block[]; shared: Shared }> {
    const plan = { salt: span.salt, form: Form.sealed, effort: 'hurried', family: await this.#familyOf(span) } as const
    const parts: Packed[] = []
    for (let rest = loose; rest.length > 0; ) {
      const some = bundle(oneSealOf(rest))
      const { swap, end } = await this.#limit(() => this.#worker.seal(some, plan))
      parts.push(swap as Packed)
      rest = rest.filter(({ start }) => start >= end)
    }
    const shared = { strings: parts.flatMap(({ strings }) => strings), uses: parts.flatMap(({ uses }) => uses) }
    return { blocks: parts.flatMap(({ blocks }) => unbundle(blocks)), shared }
  }

  /** Seals runs that are to replace stored blocks of the span's log. */
  async pack(span: LogSpan, runs: Run[]): Promise<Packed> {
    return this.#worker.pack([runs], { salt: span.salt, form: Form.sealed, family: await this.#familyOf(span) })
  }

  close(): void {
    for (const { thread } of this.#lanes.splice(0)) threads.giveBack(thread)
  }

  async #call(method: string, args: unknown[]): Promise<unknown> {
    const wanted = this.#limit.pendingCount >= LONG_QUEUE ? 2 : 1
    this.#limit.concurrency = wanted * AT_ONCE
    this.#lanes = this.#lanes.filter(({ thread }) => thread.isAlive)
    while (this.#lanes.length < wanted) this.#lanes.push({ thread: threads.take(), calls: 0 })
    const lane = this.#lanes.reduce((best, each) => (each.calls < best.calls ? each : best))
    lane.calls++
    try {
      return await lane.thread.call(method, args)
    } finally {
      lane.calls--
    }
  }

  async #seal(stored: Bundle, span: LogSpan, plan: Omit<SealPlan, 'salt'>): Promise<Sealed | undefined> {
    if (stored.marks.length === 0) return undefined
    const sealed = await this.#worker.seal(stored, { ...plan, salt: span.salt, family: await this.#familyOf(span) })
    // A delete has cut the log short. Every further fetch would give its last block again, so sealing ends here.
    if (sealed.end <= span.from) return undefined
    return !sealed.swap || (await this.#engine.swap(span.log, sealed.swap)) ? sealed : undefined
  }

  async #familyOf({ log, from }: LogSpan): Promise<number> {
    // A log that holds its own first event has no base.
    const family = this.#families.get(log) ?? (from === 0 ? log : await this.#engine.family(log))
    this.#families.set(log, family)
    return family
  }
}

/** The first blocks, as many as one seal takes in. */
function oneSealOf(blocks: readonly EncodedBlock[]): EncodedBlock[] {
  let weight = 0
  const last = blocks.findIndex((block) => {
    weight += block.weight
    return weight >= SEAL_WEIGHT[Form.sealed]
  })
  return blocks.slice(0, last < 0 ? undefined : last + 1)
}
