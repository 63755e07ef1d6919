import type { BadBytes } from '../../store/upkeep.ts'

const COMPLETE_LINE = /\}\r?\n$/
const SMALLEST_FRAME = 9

/** Tells whether the unreadable end of a log is what an unfinished write leaves, and so was never acknowledged. Pure. */
export class Fragment {
  #lines = 0
  #hasRecord = false
  #frameBytes = 0
  #endsInZeros = false

  take({ unreadable: bytes, frame }: BadBytes): void {
    const ending = Buffer.from(bytes.subarray(-4)).toString('latin1')
    this.#endsInZeros = ending === '\0\0\0\0'
    if (frame === 'damaged') this.#frameBytes += bytes.length
    if (frame) return
    this.#hasRecord ||= COMPLETE_LINE.test(ending)
    if (ending.endsWith('\n')) this.#lines++
  }

  get isTorn(): boolean {
    return !this.#hasRecord && this.#lines <= 1 && (this.#frameBytes < SMALLEST_FRAME || this.#endsInZeros)
  }
}
