import { createHash } from 'node:crypto'
import { seed } from './campaign.ts'

/** Random choices that depend only on the campaign's seed and on `name`, so one test replays alone. */
export function diceFor(name) {
  let rolls = 0
  const below = (limit) => createHash('sha256').update(`${seed} ${name} ${rolls++}`).digest().readUIntLE(0, 6) % limit
  return { below, pick: (items) => items[below(items.length)] }
}
