import { setFlagsFromString } from 'node:v8'

/**
 * For commands that stream whole histories. They keep little alive, but V8 answers a high rate of allocation by letting
 * several times as much garbage gather. The policy is the whole process's, so the library leaves it alone.
 */
export function keepHeapLean(): void {
  setFlagsFromString('--semi-space-growth-factor=1')
  setFlagsFromString('--heap-growing-percent=50')
}
