import type { Block } from '../../codec/encode.ts'
import type { SharedString } from '../../codec/shared-string.ts'
import { corrupt, headMoved, ownershipLost, sessionExists, sessionNotFound } from '../../model/failures.ts'
import { LOCK_GONE, type Lock } from '../../system/locks.ts'
import type { Append, NewLog, Ownership } from '../blocks/engine.ts'
import type { AppendWrite, PackedWrite, WriteOutcome } from './writes.ts'

/** A writer counts as streaming from this append on. One that appends once or twice pays no extra commit. */
const STREAMING_FROM = 3
/** Only so many logs may leave the indexes of lists, so a writer asks again after this many appends. */
const ASK_EVERY = 64
const LONG_STREAM_FROM = 32

export interface PackedWrites {
  location: string
  commit(write: PackedWrite, blocks?: Block[], strings?: SharedString[]): Promise<WriteOutcome>
  remove(id: string): Promise<boolean>
  onRelease(id: string): void
}

export function appendWrite(
  id: string,
  { log, expected, head: { head, updatedAt, checksum }, summary }: Append,
): AppendWrite {
  return { kind: 'append', id, log, expectedChecksum: expected.checksum, head, updatedAt, checksum, summary }
}

export class PackedOwnership implements Ownership {
  readonly #id: string
  readonly #lock: Lock
  readonly #writes: PackedWrites
  #appends = 0
  #streamingLog: number | undefined

  constructor(id: string, lock: Lock, writes: PackedWrites) {
    this.#id = id
    this.#lock = lock
    this.#writes = writes
  }

  async reserve(): Promise<number> {
    return (await this.#writes.commit({ kind: 'reserve' })) as number
  }

  async create({ blocks, shared, ...log }: NewLog): Promise<number> {
    const { commit, location } = this.#writes
    const write = { kind: 'create', id: this.#id, lock: this.#lock.path, uses: shared?.uses, ...log } as const
    const outcome = await commit(write, blocks, shared?.strings)
    if (typeof outcome === 'number') return outcome
    if (outcome.reason === 'exists') throw sessionExists(this.#id, location)
    if (outcome.reason === 'sourceChanged') throw sessionNotFound(log.source?.id ?? this.#id, location)
    throw ownershipLost(this.#id, location, LOCK_GONE)
  }

  async append(append: Append): Promise<void> {
    const { commit, location } = this.#writes
    const write = appendWrite(this.#id, append)
    write.lock = this.#lock.path
    if (++this.#appends % ASK_EVERY === STREAMING_FROM) {
      write.isStreaming = true
      this.#streamingLog = append.log
    }
    if (this.#appends >= LONG_STREAM_FROM) write.isLongStream = true
    if (append.shared) write.uses = append.shared.uses
    const outcome = await commit(write, append.blocks, append.shared?.strings)
    if (typeof outcome === 'number') return
    const seq = append.expected.head
    if (outcome.reason === 'moved') throw headMoved(this.#id, location, seq, outcome.storedHead)
    if (outcome.reason === 'strayBlock')
      throw corrupt(this.#id, location, { seq, reason: 'it has blocks beyond its head' })
    throw ownershipLost(this.#id, location, LOCK_GONE)
  }

  remove(): Promise<boolean> {
    return this.#writes.remove(this.#id)
  }

  async release(): Promise<void> {
    if (this.#streamingLog !== undefined) {
      // Lists are right without this, as after a crash. It only keeps them fast.
      await this.#writes.commit({ kind: 'relist', log: this.#streamingLog }).catch(() => {})
    }
    this.#writes.onRelease(this.#id)
    await this.#lock.release()
  }
}
