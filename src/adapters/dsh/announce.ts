import { messageOf, quote } from '../../model/errors.ts'

/** Tells the user on stderr, since dsh's logger shows nothing by default. */
export function announce(message: string): void {
  process.stderr.write(`turnkeep: ${message.replace(/\p{Cc}/gu, ' ')}\n`)
}

export function notStoredYet(id: string, error: unknown): string {
  return `Events of session ${quote(id)} are not stored yet. ${messageOf(error)}`
}
