const COMPLETE_LINE = /\}\r?\n$/
const SMALLEST_FRAME = 9

/** Tells whether the unreadable end of a log is what an unfinished write leaves, and so was never acknowledged. Pure. */
export class Fragment {
  #lines = 0
  #hasRecord = false
  #frameBytes = 0
  #endsInZeros = false

  take(bytes: Uint8Array, reason: string): void {
    const ending = Buffer.from(bytes.subarray(-4)).toString('latin1')
    this.#endsInZeros = ending === '\0\0\0\0'
    if (reason.endsWith('is damaged')) this.#frameBytes += bytes.length
    else if (!reason.includes('byte')) {
      this.#hasRecord ||= COMPLETE_LINE.test(ending)
      if (ending.endsWith('\n')) this.#lines++
    }
  }

  get isTorn(): boolean {
    return !this.#hasRecord && this.#lines <= 1 && (this.#frameBytes < SMALLEST_FRAME || this.#endsInZeros)
  }
}
