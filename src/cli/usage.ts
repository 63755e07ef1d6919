/** The command line is wrong: exit status 2. */
export class UsageError extends Error {}

/** For `addHelpText('after', ...)`. Each example is what follows `turnkeep`. */
export function examples(...lines: string[]): string {
  return ['', 'Examples:', ...lines.map((line) => `  turnkeep ${line}`)].join('\n')
}
