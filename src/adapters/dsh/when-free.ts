import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode } from '../../model/errors.ts'

const PAUSE_MS = 25

/** Repeats `take` while another owner is in its way, for at most `patienceMs`. */
export async function whenFree<T>(patienceMs: number, take: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + patienceMs
  for (;;) {
    try {
      return await take()
    } catch (error) {
      if (!hasCode(error, 'SESSION_OWNED') || performance.now() > deadline) throw error
    }
    await sleep(PAUSE_MS)
  }
}
