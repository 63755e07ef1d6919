import type { DatabaseSync } from 'node:sqlite'
import { TurnkeepError } from '../../model/errors.ts'
import { sleepSync } from '../../system/sleep-sync.ts'
import { abandon, closeHarmed, placeOf } from './abandon.ts'
import { Guard, type Harm, statOf } from './guard.ts'

const MOST_LOOKS = 10

/** Whether a connection may still be used: its files must be the ones at its path. It is given up when they are not. */
export class Standing {
  readonly #database: DatabaseSync
  readonly #guard: Guard
  readonly #holdsWork: boolean
  #loss: TurnkeepError | undefined
  /** Acknowledged events are no longer in the store, and no caller has been told. */
  #isUntold = false

  /** Without `holdsWork`, as for a reader or derived data, there is nothing to save. */
  constructor(database: DatabaseSync, path: string, holdsWork: boolean) {
    this.#database = database
    this.#guard = new Guard(path, database.prepare('PRAGMA journal_mode').get()?.journal_mode === 'wal')
    this.#holdsWork = holdsWork
  }

  /** Looks at the files, and says whether the connection has been given up. */
  isLost(): boolean {
    const harm = this.#loss ? undefined : this.#guard.harm()
    if (harm) this.#giveUp(harm)
    return this.#loss !== undefined
  }

  /** Looks and checks. A failure here fails a change that is stored, so a look that meets an I/O error is repeated. */
  checkAfterCommit(): void {
    for (let looks = 1; ; looks++) {
      try {
        if (!this.isLost()) return
        break
      } catch (error) {
        if (looks === MOST_LOOKS) throw error
        sleepSync(looks)
      }
    }
    this.check()
  }

  /** Like `isLost`, but a deleted store is left deleted, since nobody is trying to write it. */
  patrol(): void {
    const harm = this.#loss ? undefined : this.#guard.harm()
    const isDeleted = harm === 'displaced' && !placeOf(this.#guard) && !statOf(this.#guard.path)
    if (harm && !isDeleted) this.#giveUp(harm)
  }

  /** Throws if the connection has been given up. It does not look again. */
  check(): void {
    this.#isUntold = false
    if (this.#loss) throw this.#loss
  }

  close(): void {
    try {
      this.patrol()
    } finally {
      this.#guard.close()
      if (this.#database.isOpen) this.#database.close()
    }
    if (this.#isUntold) this.check()
  }

  #giveUp(harm: Harm): void {
    const { path } = this.#guard
    this.#guard.close()
    const message = `${path} was removed or replaced while it was open. Open it again.`
    this.#loss = new TurnkeepError('OWNERSHIP_LOST', message, { location: path })
    if (!this.#holdsWork) {
      closeHarmed(this.#database, this.#guard, harm)
      return
    }
    const { error, isWhole } = abandon(this.#database, this.#guard, harm)
    this.#loss = error
    this.#isUntold = !isWhole
  }
}
