import { InvalidArgumentError } from 'commander'

/** The command line is wrong: exit status 2. */
export class UsageError extends Error {}

/** For `addHelpText('after', ...)`. Each example is what follows `turnkeep`. */
export function examples(...lines: string[]): string {
  return ['', 'Examples:', ...lines.map((line) => `  turnkeep ${line}`)].join('\n')
}

/** Parses an option's value as a whole number from 0. */
export function wholeNumber(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError('Expected a whole number.')
  return Number(value)
}
