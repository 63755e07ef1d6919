// Compiled, not run: a user's program that adds an event type.
import type { Session } from 'turnkeep'

declare module 'turnkeep' {
  interface SessionEventMap {
    'review/score': { stars: number }
  }
}

export function review(session: Session): number {
  session.append('turn/start', { turn: 1 })
  // @ts-expect-error The payload is checked.
  session.append('review/score', { stars: 'five' })
  // @ts-expect-error So is the type.
  session.append('review/undeclared', {})
  return session.append('review/score', { stars: 5 }, { ignorable: true }).data.stars
}
