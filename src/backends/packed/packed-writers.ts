import type { Block } from '../../codec/encode.ts'
import { hasCode } from '../../model/errors.ts'
import type { NewLog, Ownership, UnownedAppend } from '../blocks/engine.ts'
import { groupCommit } from '../shared/group-commit.ts'
import type { SqliteFile } from '../sqlite/sqlite-file.ts'
import { encodeCommit, type QueuedWrite } from './commit-message.ts'
import { appendWrite, PackedOwnership, type PackedWrites } from './packed-ownership.ts'
import type { PackedTables } from './tables.ts'
import type { AppendWrite, CreateWrite, WriteOutcome } from './writes.ts'

/** All the writers of a group go on in one turn of the event loop, which more would hold up for too long. */
const LARGEST_GROUP = 64

/** Everything that appends to one packed file from this process. All of it shares group commits. */
export class PackedWriters {
  hasWritten = false
  readonly #file: SqliteFile
  readonly #writes: PackedWrites
  /** The ids that this store owns. In memory, the commit itself cannot look for an owner. */
  readonly #owned = new Set<string>()

  constructor(file: SqliteFile, remove: PackedWrites['remove']) {
    const tables = file.methods<PackedTables>()
    const commitAll = async (group: QueuedWrite[]): Promise<WriteOutcome[]> =>
      JSON.parse(await tables.commit(encodeCommit(group)))
    const commit = groupCommit<QueuedWrite, WriteOutcome>(
      (group) =>
        commitAll(group).catch((error) => {
          if (group.length === 1 || !hasCode(error, 'CORRUPT', 'LIMIT_EXCEEDED')) throw error
          // The fault is likely one session's, and the commit was rolled back. So each write gets a commit of its own.
          return group.map(async (queued) => (await commitAll([queued]))[0] as WriteOutcome)
        }),
      bytesOf,
      LARGEST_GROUP,
    )
    this.#file = file
    this.#writes = {
      location: file.path,
      commit: (write, blocks = [], strings) => {
        this.hasWritten = true
        return commit({ write, blocks, strings })
      },
      remove,
      onRelease: (id) => void this.#owned.delete(id),
    }
  }

  async own(id: string): Promise<Ownership> {
    const ownership = new PackedOwnership(id, await this.#file.locks.take(id), this.#writes)
    this.#owned.add(id)
    try {
      // An unowned append may have looked for an owner just before the lock was taken, and not be committed yet.
      await this.#writes.commit({ kind: 'wait' })
      return ownership
    } catch (error) {
      await ownership.release()
      throw error
    }
  }

  createUnowned({ blocks, ...log }: NewLog): Promise<number | undefined> {
    return this.#unowned({ kind: 'create', id: log.header.id, ...log }, blocks)
  }

  async appendUnowned(append: UnownedAppend): Promise<boolean> {
    const write = { ...appendWrite(append.id, append), checksums: append.checksums }
    return (await this.#unowned(write, append.blocks)) !== undefined
  }

  async #unowned(write: AppendWrite | CreateWrite, blocks: Block[]): Promise<number | undefined> {
    if (this.#owned.has(write.id)) return undefined
    const outcome = await this.#writes.commit({ ...write, isUnowned: true }, blocks)
    return typeof outcome === 'number' ? outcome : undefined
  }
}

function bytesOf({ write, blocks, strings }: QueuedWrite): number {
  const texts =
    ('summary' in write ? (write.summary?.length ?? 0) : 0) + ('header' in write ? write.header.text.length : 0)
  const add = (sum: number, { bytes }: { bytes: Uint8Array }) => sum + bytes.length
  return blocks.reduce(add, texts) + (strings?.reduce(add, 0) ?? 0)
}
