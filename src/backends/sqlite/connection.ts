import { randomUUID } from 'node:crypto'
import { statSync } from 'node:fs'
import type { DatabaseSync } from 'node:sqlite'
import { setTimeout as sleep } from 'node:timers/promises'
import { MiB } from '../../model/limits.ts'
import { LockFolder } from '../../system/lock-folder.ts'
import { isBusy, sqliteError } from '../../system/sqlite-driver.ts'
import type { BackendOptions } from '../shared/options.ts'
import { Gaps } from './gaps.ts'
import { Room } from './room.ts'
import { Standing } from './standing.ts'
import { Statements } from './statements.ts'

export const MEMORY = ':memory:'
export const MAX_WAL_BYTES = 8 * MiB
/** Few, since many processes may each add to the WAL. Doubled after each try that fails, which keeps writers waiting. */
const COMMITS_BETWEEN_WAL_CHECKS = { least: 8, most: 1024 }
const WAL_WAIT_MS = 250
const DRAIN_SLICE_MS = 20
/** A transaction that frees space may first add a few pages, as for its entry in the feed. */
const GROWTH_WHILE_FREEING = 32 * 1024

/** Repeats `work` while another connection holds a lock. The thread stays free to serve reads meanwhile. */
export async function whileBusy<T>(timeoutMs: number, work: () => T): Promise<T> {
  const deadline = performance.now() + timeoutMs
  for (;;) {
    try {
      return work()
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error
    }
    // No growing back-off: it would let newcomers starve whoever has waited longest.
    await sleep(1 + Math.random() * 4)
  }
}

/** An open SQLite file, on its thread. A transaction is one synchronous function, which may be run again. */
export class Connection extends Statements {
  readonly path: string
  readonly isReadOnly: boolean
  /** The version of the file's layout when it was opened, after any migration. */
  version = 0
  /** Absent in memory, and on Windows, which lets nobody remove or move an open file. */
  standing: Standing | undefined
  #name: string | undefined
  readonly #timeoutMs: number
  readonly #locks: LockFolder | undefined
  #room: Room | undefined
  #gaps: Gaps | undefined
  #freeing = 0
  #commits = 0
  #walCheckAt = COMMITS_BETWEEN_WAL_CHECKS.least

  constructor(database: DatabaseSync, path: string, { readOnly, timeoutMs }: BackendOptions) {
    super(database)
    this.path = path
    this.isReadOnly = readOnly
    this.#timeoutMs = timeoutMs
    this.#locks = path === MEMORY ? undefined : new LockFolder(`${path}-locks`)
  }

  /** Notes the state of the file, once it is configured and migrated. */
  settle(isDerived = false): void {
    this.version = this.storedVersion()
    if (this.path === MEMORY) return
    const holdsWork = !this.isReadOnly && !isDerived
    if (process.platform !== 'win32') this.standing = new Standing(this.database, this.path, holdsWork)
    if (holdsWork) this.#room = new Room(this.path)
  }

  /** From now on, an empty WAL means that no page's gap holds an old copy of a row. False if this file cannot have that. */
  sweepGaps(): boolean {
    if (!this.isReadOnly) this.#gaps = Gaps.of(this, this.path)
    return this.#gaps !== undefined
  }

  override emptyWal(waitMs: number): boolean {
    return this.#gaps ? this.#gaps.emptyWal(waitMs) : super.emptyWal(waitMs)
  }

  /** Rebuilds the file. That may start the WAL again and then fail, so the pages that the WAL names are swept first. */
  vacuum(): void {
    this.#gaps?.emptyWal(0)
    this.database.exec('VACUUM')
  }

  storedVersion(): number {
    return this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0
  }

  close(): void {
    this.#gaps?.close(this.standing)
    if (this.standing) this.standing.close()
    else if (this.database.isOpen) this.database.close()
  }

  /** Names the live owner of an id, in any process. A file in memory has its locks in the host, and knows of none. */
  ownerOf(id: string): string | undefined {
    return this.#locks?.ownerOf(id)
  }

  /** Gives a test of whether a lock's file is there, which is quick for many locks. It holds for this moment only. */
  lockFinder(): (path: string) => boolean {
    return this.#locks?.finder() ?? (() => false)
  }

  /** Whether the disk has this much to spare. */
  hasRoom(bytes: number): boolean {
    return this.#room?.has(bytes) ?? true
  }

  /** All live owners, each with the `idDigest` of what it owns. */
  liveOwners(): { digest: string; owner: string }[] {
    return this.#locks?.liveOwners() ?? []
  }

  /** Runs `work` on one snapshot. */
  read<T>(work: () => T): Promise<T> {
    return this.whileBusy(() => this.transaction('BEGIN', work))
  }

  /** Runs `work` under the write lock, and commits durably to the file that is at the store's path. */
  write<T>(work: () => T): Promise<T> {
    return this.change(() => {
      const result = this.transaction('BEGIN IMMEDIATE', () => {
        this.#gaps?.sweep()
        return this.#ifItFits(work)
      })
      if (++this.#commits === this.#walCheckAt) {
        const { least, most } = COMMITS_BETWEEN_WAL_CHECKS
        this.#walCheckAt = this.boundWal() ? least : Math.min(2 * this.#commits, most)
        this.#commits = 0
      }
      return result
    })
  }

  /** Like `write`, for a statement that cannot run inside a transaction, such as VACUUM. */
  async change<T>(work: () => T): Promise<T> {
    const guarded = () => {
      if (this.standing?.isLost()) this.standing.check()
      const result = work()
      this.standing?.checkAfterCommit()
      return result
    }
    try {
      return await this.whileBusy(guarded)
    } catch (error) {
      if (!this.#room || sqliteError(error, this.path).code !== 'STORAGE_FULL' || this.#room.hasPlenty) throw error
      this.#room.release(true)
      await this.drainWal(WAL_WAIT_MS)
      return await this.whileBusy(() => {
        // Another commit may have filled the WAL, or taken the reserve again, meanwhile.
        this.#room?.release(true)
        this.emptyWal(0)
        return guarded()
      })
    } finally {
      this.#room?.keep(() => this.emptyWal(0))
    }
  }

  /** Runs `work`, whose transactions give space back. They may use the reserve of a full disk. */
  async freeing<T>(work: () => Promise<T>): Promise<T> {
    this.#freeing++
    try {
      return await work()
    } finally {
      this.#freeing--
    }
  }

  /** Differs after any connection has changed a row. Call it in a transaction. Other connections count apart. */
  changeMark(): string {
    const counts = this.get<object>('SELECT data_version, total_changes() FROM pragma_data_version') ?? {}
    this.#name ??= randomUUID()
    return [this.#name, ...Object.values(counts)].join(' ')
  }

  /** For statements that cannot run inside a transaction. */
  whileBusy<T>(work: () => T): Promise<T> {
    return whileBusy(this.#timeoutMs, () => {
      this.standing?.check()
      return work()
    })
  }

  /** Like `emptyWal`, but the thread serves other calls while it waits. */
  async drainWal(waitMs: number): Promise<boolean> {
    const deadline = performance.now() + waitMs
    const empty = () => !this.standing?.isLost() && this.emptyWal(Math.min(waitMs, DRAIN_SLICE_MS))
    while (!(await this.whileBusy(empty))) {
      if (performance.now() > deadline) return false
      await sleep(DRAIN_SLICE_MS)
    }
    return true
  }

  /** Runs the work of a transaction, and refuses it if it grows the file by more than the disk can spare. */
  #ifItFits<T>(work: () => T): T {
    if (!this.#room || this.#room.hasPlenty) return work()
    const sizes = () =>
      this.get(`SELECT page_count * page_size AS file, (page_count - freelist_count) * page_size AS used
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size`) as { file: number; used: number }
    const before = sizes()
    const result = work()
    const after = sizes()
    const allowed = this.#freeing > 0 ? GROWTH_WHILE_FREEING : 0
    if (after.file - before.file > allowed) this.#room.admit(after.file, after.used - before.used)
    return result
  }

  /** Overlapping readers can keep SQLite's own checkpoints from ever restarting the WAL. False if it stays large. */
  boundWal(): boolean {
    try {
      const isSmall = () => (statSync(`${this.path}-wal`, { throwIfNoEntry: false })?.size ?? 0) <= MAX_WAL_BYTES
      // Another writer may start the WAL again first.
      return isSmall() || this.emptyWal(WAL_WAIT_MS) || isSmall()
    } catch {
      // The commit stands whatever happens here, and a later one tries again.
      return false
    }
  }
}
