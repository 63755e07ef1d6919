import { setFlagsFromString } from 'node:v8'
import { MiB } from '../model/limits.ts'
import { holdYoungGenerationAt } from '../system/young-generation.ts'
import { keepHeapLean } from './lean-heap.ts'

const YOUNG_BYTES = 16 * MiB
const LOOK_MS = 10
/** Little stays alive, so a heap that may grow only by half is marked whole for each megabyte that is read. */
const GROWING_PERCENT = 250

/**
 * Like `keepHeapLean`, for a command that holds several pages of events at once. In a young generation of the first
 * size, they would be copied again and again.
 */
export async function withModestHeap<T>(work: () => Promise<T>): Promise<T> {
  setFlagsFromString(`--heap-growing-percent=${GROWING_PERCENT}`)
  const timer = setInterval(() => holdYoungGenerationAt(YOUNG_BYTES) && clearInterval(timer), LOOK_MS)
  return work().finally(() => {
    clearInterval(timer)
    keepHeapLean()
  })
}
