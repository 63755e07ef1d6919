import type { Bundle } from '../../../codec/bundle.ts'
import type { Block } from '../../../codec/encode.ts'
import { MiB } from '../../../model/limits.ts'

/** Twice what a seal takes in. A writer that is further ahead sends large blocks, which are cheap to fetch. */
const MOST_FOR_A_LOG = 2 * MiB
const MOST_FOR_A_STORE = 32 * MiB
const FIRST_CAPACITY = 4096

/** How many bytes the logs of one store have taken for their copies. */
export interface Budget {
  taken: number
}

/** A copy of the blocks that a writer stored last, so that sealing need not fetch them. It forgets when it is full. */
export class RecentBlocks {
  readonly #budget: Budget
  #bytes = Buffer.alloc(0)
  #size = 0
  /** As in a `Bundle`. */
  #marks: number[] = []

  constructor(budget: Budget) {
    this.#budget = budget
  }

  /** `block` follows the last one that was added. */
  add({ start, bytes }: Block): void {
    const size = this.#size + bytes.length
    if (size > this.#bytes.length) {
      const capacity = Math.max(size + (size >> 1), FIRST_CAPACITY)
      const fits = size <= MOST_FOR_A_LOG && this.#budget.taken - this.#bytes.length + capacity <= MOST_FOR_A_STORE
      if (!fits) {
        this.forgetBefore(Infinity)
        return
      }
      this.#moveTo(Buffer.allocUnsafeSlow(capacity), 0)
    }
    this.#bytes.set(bytes, this.#size)
    this.#size = size
    this.#marks.push(start, bytes.length)
  }

  /** All of them, if the first starts at `seq`. */
  from(seq: number): Bundle | undefined {
    if (this.#marks[0] !== seq) return undefined
    return { bytes: this.#bytes.subarray(0, this.#size), marks: Float64Array.from(this.#marks) }
  }

  forgetBefore(seq: number): void {
    let [mark, offset] = [0, 0]
    for (; (this.#marks[mark] ?? seq) < seq; mark += 2) offset += this.#marks[mark + 1] as number
    this.#marks = this.#marks.slice(mark)
    this.#moveTo(Buffer.allocUnsafeSlow(this.#size - offset), offset)
  }

  /** The old buffer is left as it is, since a seal may still be waiting to read it. */
  #moveTo(bytes: Buffer<ArrayBuffer>, offset: number): void {
    this.#size = this.#bytes.copy(bytes, 0, offset, this.#size)
    this.#budget.taken += bytes.length - this.#bytes.length
    this.#bytes = bytes
  }
}
