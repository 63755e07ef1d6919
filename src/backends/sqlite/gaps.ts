// When SQLite balances a b-tree, it can leave old copies of rows in the gap between a page's cell pointers and its
// cells. It never reads a gap, and no statement reaches one. So this zeroes gaps in the file itself: those of the pages
// that the WAL names, before the WAL starts again. It writes only under the write lock, and only while all of the WAL is
// in the file, when nobody else can change the file.
import { type BigIntStats, closeSync, fstatSync, fsyncSync, openSync, readSync, writeSync } from 'node:fs'
import { hasCode } from '../../model/errors.ts'
import { isBusy } from '../../system/sqlite-driver.ts'
import { descriptorsOf, SAMPLE_BYTES, statOf } from './guard.ts'
import type { Standing } from './standing.ts'
import type { Statements } from './statements.ts'
import { bytesAt, INDEX } from './wal-index.ts'

const WAL = { header: 32, frameHeader: 24 }
/** The size of a page's header, by its first byte. A table's interior pages hold only rowids. */
const HEADER_BYTES: Record<number, number> = { 2: 12, 10: 8, 13: 8 }
/** Any other page begins with the number of a page. Below this, that cannot look like a b-tree's first byte. */
const MOST_PAGES = 2 ** 25
const IS_WINDOWS = process.platform === 'win32'

/** Where a page's gap lies, if it is a sound page of a b-tree and its gap is not blank. */
function usedGap(page: Buffer): { from: number; to: number } | undefined {
  const header = HEADER_BYTES[page.readUInt8(0)]
  if (header === undefined) return undefined
  const [from, to] = [header + 2 * page.readUInt16BE(3), page.readUInt16BE(5) || 65_536]
  if (to > page.length || !page.subarray(from, to).some(Boolean)) return undefined
  for (let at = header; at < from; at += 2) if (page.readUInt16BE(at) < to) return undefined
  return { from, to }
}

/** Some of a file's descriptors may belong to connections that only read. */
function zero(descriptors: number[], position: number, length: number): number {
  const [fd = -1, ...others] = descriptors
  try {
    writeSync(fd, Buffer.alloc(length), 0, length, position)
    return fd
  } catch (error) {
    if (!hasCode(error, 'EBADF') || others.length === 0) throw error
    return zero(others, position, length)
  }
}

export class Gaps {
  readonly #sql: Statements
  readonly #path: string
  readonly #file: BigIntStats | undefined
  readonly #index: number
  #swept = { salt: 0n, frames: 0 }

  /** Undefined without a WAL, where SQLite's descriptors do not show, and if pointer maps lie among the pages. */
  static of(sql: Statements, path: string): Gaps | undefined {
    if (
      !sql.get("SELECT 1 FROM pragma_journal_mode, pragma_auto_vacuum WHERE journal_mode = 'wal' AND NOT auto_vacuum")
    )
      return undefined
    // Elsewhere than on Windows, closing a descriptor of our own would drop the helper's locks on its file.
    const index = IS_WINDOWS ? openSync(`${path}-shm`, 'r') : descriptorsOf(statOf(`${path}-shm`))[0]
    return index === undefined ? undefined : new Gaps(sql, path, index)
  }

  private constructor(sql: Statements, path: string, index: number) {
    this.#sql = sql
    this.#path = path
    this.#file = statOf(path)
    this.#index = index
  }

  /** Call it under the write lock, before anything is written. False if the WAL has more than the file, and so goes on. */
  sweep(): boolean {
    // The bytes that follow are SQLite's locks, and Windows lets no other handle read one that is held.
    const index = bytesAt(this.#index, 0, INDEX.copied + 4)
    const [salt, frames] = [index.readBigUInt64LE(INDEX.salt), index.readUInt32LE(INDEX.frames)]
    if (index.readUInt32LE(INDEX.copied) !== frames) return false
    const first = salt === this.#swept.salt ? this.#swept.frames : 0
    const size = index.readUInt16LE(INDEX.pageSize)
    const pageSize = size === 1 ? 65_536 : size
    if (first < frames) this.#zeroGaps(this.#pagesIn(first, frames, pageSize), pageSize)
    this.#swept = { salt, frames }
    return true
  }

  /**
   * Leaves only the first page in the WAL. SQLite's own way to empty it would lose the pages of a commit that came
   * after the sweep, so the sweep's own commit starts it again. That also makes other connections drop their caches.
   */
  emptyWal(waitMs: number): boolean {
    const { database } = this.#sql
    if (this.#isWalEmpty()) return true
    const limit = this.#sql.get<{ journal_size_limit: number }>('PRAGMA journal_size_limit')?.journal_size_limit
    database.exec(`PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_size_limit = 0`)
    try {
      this.#afterCheckpoint('RESTART', () => {
        const version = this.#sql.get<{ user_version: number }>('PRAGMA user_version')?.user_version
        database.exec(`PRAGMA user_version = ${version}; COMMIT; PRAGMA shrink_memory`)
      })
      return this.#isWalEmpty()
    } finally {
      database.exec(`PRAGMA busy_timeout = 0; PRAGMA journal_size_limit = ${limit}`)
    }
  }

  /** The last connection to close removes the WAL. One that is in the way now sweeps later. */
  close(standing: Standing | undefined): void {
    try {
      standing?.patrol()
      if (this.#sql.database.isOpen) this.#afterCheckpoint('PASSIVE')
    } catch {
      // Closing has to work on a full or failing disk. The checkpoint that would remove the WAL fails there too.
    }
    if (IS_WINDOWS) closeSync(this.#index)
  }

  /** Copies the WAL into the file, sweeps, and runs `work` under the same lock, unless another connection is in the way. */
  #afterCheckpoint(mode: string, work?: () => void): void {
    const { database } = this.#sql
    try {
      if (this.#sql.get<{ busy: number }>(`PRAGMA wal_checkpoint(${mode})`)?.busy !== 0) return
      database.exec('BEGIN IMMEDIATE')
      if (this.sweep()) work?.()
    } catch (error) {
      if (!isBusy(error)) throw error
    } finally {
      if (database.isTransaction) database.exec('ROLLBACK')
    }
  }

  #isWalEmpty(): boolean {
    return this.#withWal((wal) => {
      const [size, start] = [fstatSync(wal).size, bytesAt(wal, 0, WAL.header + 4)]
      const isOneFrame = size === WAL.header + WAL.frameHeader + start.readUInt32BE(8)
      return size === 0 || (isOneFrame && start.readUInt32BE(WAL.header) === 1)
    })
  }

  #pagesIn(from: number, to: number, pageSize: number): Set<number> {
    return this.#withWal((wal) => {
      const pages = new Set<number>()
      for (let frame = from; frame < to; frame++) {
        pages.add(bytesAt(wal, WAL.header + frame * (WAL.frameHeader + pageSize), 4).readUInt32BE())
      }
      return pages
    })
  }

  /** No lock lies on the WAL. */
  #withWal<T>(work: (wal: number) => T): T {
    const wal = openSync(`${this.#path}-wal`, 'r')
    try {
      return work(wal)
    } finally {
      closeSync(wal)
    }
  }

  #zeroGaps(pages: Set<number>, pageSize: number): void {
    const descriptors = IS_WINDOWS ? [openSync(this.#path, 'r+')] : descriptorsOf(this.#file)
    const [reader] = descriptors
    if (reader === undefined) return
    try {
      if (fstatSync(reader).size >= MOST_PAGES * pageSize) return
      const page = Buffer.alloc(pageSize)
      let writer: number | undefined
      for (const number of pages) {
        const start = (number - 1) * pageSize
        // Guards take a change in the first pages for an overwritten file. Those are roots, which hand on whole rows.
        const gap = start >= SAMPLE_BYTES && readSync(reader, page, 0, pageSize, start) === pageSize && usedGap(page)
        if (gap) writer = zero(writer === undefined ? descriptors : [writer], start + gap.from, gap.to - gap.from)
      }
      if (writer !== undefined) fsyncSync(writer)
    } finally {
      if (IS_WINDOWS) closeSync(reader)
    }
  }
}
