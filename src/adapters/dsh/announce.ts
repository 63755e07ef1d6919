/** Tells the user on stderr, since dsh's logger shows nothing by default. */
export function announce(message: string): void {
  process.stderr.write(`turnkeep: ${message.replace(/\p{Cc}/gu, ' ')}\n`)
}
