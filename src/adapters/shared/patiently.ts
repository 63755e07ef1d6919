import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode } from '../../model/errors.ts'

const WAIT_MS = 5000
const MAX_PAUSE_MS = 40

/** Tries again for a few seconds while another owner holds the session, or has just created or deleted it. */
export async function patiently<T>(attempt: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + WAIT_MS
  for (let pause = 2; ; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
    try {
      return await attempt()
    } catch (error) {
      if (!hasCode(error, 'SESSION_OWNED', 'SESSION_EXISTS', 'SESSION_NOT_FOUND')) throw error
      if (performance.now() > deadline) throw error
    }
    // At random, so that waiters do not move in step.
    await sleep(pause * Math.random())
  }
}
