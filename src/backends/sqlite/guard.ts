// SQLite goes on committing to files that have been deleted, moved or copied over. This notices.
import { type BigIntStats, closeSync, fstatSync, openSync, readdirSync, readlinkSync, statSync } from 'node:fs'
import { bytesAt, INDEX } from './wal-index.ts'

/** What was done to an open file from outside. With `displaced`, its path leads to another file or to none. */
export type Harm = 'displaced' | 'overwritten' | 'walRemoved'

export const WAL_ENDINGS = ['-wal', '-shm']
const DESCRIPTORS = process.platform === 'linux' ? '/proc/self/fd' : '/dev/fd'
export const SAMPLE_BYTES = 16_384

export const statOf = (path: string) => statSync(path, { bigint: true, throwIfNoEntry: false })

/** The device is left out, since an automounted disk gets a new number each time. */
const isSame = (a?: BigIntStats, b?: BigIntStats) => a !== undefined && a.ino === b?.ino

/** SQLite's own descriptors of a file. Opening and closing another would drop the helper's locks on it. */
export function descriptorsOf(file: BigIntStats | undefined): number[] {
  const leadsThere = (fd: number) => {
    try {
      const found = fstatSync(fd, { bigint: true })
      return isSame(found, file) && found.dev === file?.dev
    } catch {
      return false
    }
  }
  try {
    return readdirSync(DESCRIPTORS).map(Number).reverse().filter(leadsThere)
  } catch {
    return []
  }
}

export class Guard {
  readonly path: string
  readonly descriptor: number | undefined
  /** By the ending of its name, each file that the connection has open. */
  readonly #own: Map<string, BigIntStats | undefined>
  readonly #indexDescriptor: number | undefined
  /** The guard's own. No lock lies on the WAL, so closing this drops none. */
  #walDescriptor: number | undefined
  #last: { checkpoints: string | undefined; file: BigIntStats; sample: Buffer } | undefined

  constructor(path: string, hasWal: boolean) {
    this.path = path
    this.#own = new Map(['', ...(hasWal ? WAL_ENDINGS : [])].map((ending) => [ending, statOf(path + ending)]))
    this.descriptor = descriptorsOf(this.#own.get(''))[0]
    this.#indexDescriptor = hasWal ? descriptorsOf(this.#own.get('-shm'))[0] : undefined
    // Without a descriptor of the file, the system does not show descriptors at all.
    if (process.platform === 'linux' && this.descriptor !== undefined && this.#own.get('-wal')) {
      this.#walDescriptor = openSync(`${path}-wal`, 'r')
      if (!isSame(fstatSync(this.#walDescriptor, { bigint: true }), this.#own.get('-wal'))) this.close()
    }
    this.harm()
  }

  close(): void {
    if (this.#walDescriptor !== undefined) closeSync(this.#walDescriptor)
    this.#walDescriptor = undefined
  }

  /** Whether the name with this ending, beside `path`, leads to the file that the connection has open. */
  owns(ending: string, path = this.path): boolean {
    return isSame(statOf(path + ending), this.#own.get(ending))
  }

  harm(): Harm | undefined {
    const checkpoints = this.#checkpoints()
    const file = statOf(this.path)
    if (!file || !isSame(file, this.#own.get(''))) return 'displaced'
    if (this.#isOverwritten(file, checkpoints)) return 'overwritten'
    const isGone = (ending: string) => this.#own.get(ending) && !this.owns(ending)
    return (!this.#hasWalsName() && isGone('-wal')) || isGone('-shm') ? 'walRemoved' : undefined
  }

  /**
   * True if the open WAL is known to be at its path. It is not asked with `stat`: after that, Linux gives the next write
   * a new time, and each commit's fsync would take half as long again to store it.
   */
  #hasWalsName(): boolean {
    return (
      this.#walDescriptor !== undefined && readlinkSync(`${DESCRIPTORS}/${this.#walDescriptor}`) === `${this.path}-wal`
    )
  }

  /** Under a WAL, only a checkpoint changes the file. So a change between two looks that saw none came from outside. */
  #isOverwritten(file: BigIntStats, checkpoints: string | undefined): boolean {
    if (this.descriptor === undefined || this.#indexDescriptor === undefined) return false
    const last = this.#last
    if (last?.file.mtimeNs === file.mtimeNs && last.file.size === file.size && last.checkpoints === checkpoints) {
      return false
    }
    const sample = bytesAt(this.descriptor, 0, SAMPLE_BYTES)
    const wasQuiet = last?.checkpoints !== undefined && last.checkpoints === this.#checkpoints()
    if (wasQuiet && (last.file.size !== file.size || !last.sample.equals(sample))) return true
    this.#last = { checkpoints, file, sample }
    return false
  }

  /** Differs after any process has run a checkpoint. Undefined while one is under way, or was killed on its way. */
  #checkpoints(): string | undefined {
    if (this.#indexDescriptor === undefined) return undefined
    const index = bytesAt(this.#indexDescriptor, 0, INDEX.end)
    const copied = index.readUInt32LE(INDEX.copied)
    return copied === index.readUInt32LE(INDEX.begun) ? `${index.readBigUInt64LE(INDEX.salt)} ${copied}` : undefined
  }
}

/** Differs once anyone has written to the file. For a connection that holds no lock on it. */
export function stampOf(path: string): string {
  const file = statOf(path)
  return [file?.ino, file?.size, file?.mtimeNs, ...['-wal', '-journal'].map((end) => statOf(path + end)?.size)].join()
}
