import type { Command } from 'commander'

/** In the order of `--help`. A run loads only the command that it names. */
export const commands: Record<string, () => Promise<{ default: Command }>> = {
  ls: () => import('./commands/ls.ts'),
  show: () => import('./commands/show.ts'),
}
