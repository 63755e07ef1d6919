import type { Bundle } from '../../codec/bundle.ts'
import type { Block } from '../../codec/encode.ts'
import type { Packed } from '../../codec/pack.ts'
import type { Swap } from '../../codec/seal.ts'
import type { SharedString } from '../../codec/shared-string.ts'
import type { Backend, ListQuery } from '../../store/backend.ts'
import type { Feed } from '../../store/feed.ts'
import type { Upkeep } from '../../store/upkeep.ts'

/**
 * A database that keeps blocks. It stores rows and looks into none of them: checksums, chains, forks and sealing
 * are `BlockBackend`'s. Each method is one transaction, and each that changes a session enters it in the feed.
 */
export interface Engine extends Pick<Backend, 'location' | 'searchIndex' | 'owner' | 'erase' | 'close'> {
  /** `sizes` charges a deleted log along with the log of the fork that inherits most of it. */
  readonly upkeep: Omit<Upkeep, 'scan' | 'reheader' | 'compact' | 'sharers' | 'rewrite' | 'wipe'>
  readonly feed: Feed
  /** The file that holds the database, if it is one on this machine. */
  readonly file?: string
  /**
   * The session, then the logs that it inherits from, nearest first, as far as they exist. The chain ends with the
   * first log whose `baseEnd` is at most `from`, since no older one holds an event from that seq on.
   */
  find(id: string, from?: number): Promise<[SessionRow, ...BaseRow[]] | undefined>
  /** Lets a row through `within` if it was stored with the `pairDigest` of each of those labels. */
  list(query: ListQuery): Promise<SessionRow[]>
  /** The last block that starts at or before `from`, and the next ones that start before `to`, up to `FETCH_BYTES`. */
  blocks(log: number, from: number, to: number): Promise<Bundle>
  /**
   * Replaces blocks and their uses of shared strings, if exactly those blocks are still there. Needs no ownership.
   * A string replaces a stored one of its key that differs. Here and in a removal, a string goes with its last use.
   */
  swap(log: number, swap: Swap): Promise<boolean>
  /** Those of the shared strings that are stored, in any order. */
  strings(keys: string[]): Promise<SharedString[]>
  /** The oldest log in the chain of this log's bases, or the log itself. */
  family(log: number): Promise<number>
  /** The ids of the sessions that read this log's event at `seq`: its own, and those that inherit the event. */
  readers(log: number, seq: number): Promise<string[]>
  /** False, with nothing stored, if anything is not as expected. The caller owns the ids. */
  rewrite(rewrite: StoredRewrite): Promise<boolean>
  logs(): Promise<NeededLog[]>
  /**
   * The deleted logs whose last block may reach past what their forks inherit. A log comes here when a removal leaves
   * it needed up to a seq before its head, and stays until `markCut`. The cost does not grow with the store.
   */
  uncut(): Promise<NeededLog[]>
  /** Takes a log out of `uncut`, unless it is by now needed up to another seq. */
  markCut(log: number, needed: number): Promise<void>
  /** In order, each log takes the id in its new header, and keeps its metadata. An id that it leaves counts as deleted. */
  reheader(changes: { log: number; header: HeaderRow }[]): Promise<void>
  /** Needs no ownership. False, with nothing stored, unless the id has that log and the log has the expected text. */
  replaceMetadata(change: MetadataChange): Promise<boolean>
  /** Creates a log for an id that has neither a log nor an owner. Returns its key, or undefined with nothing stored. */
  createUnowned(log: NewLog): Promise<number | undefined>
  /** Appends to the log of an id that has no owner. False, with nothing stored, if anything is not as expected. */
  appendUnowned(append: UnownedAppend): Promise<boolean>
  /** Wipes what was deleted, and gives its space back. */
  vacuum(): Promise<void>
  /**
   * Rejects with `SESSION_OWNED`. Once it has resolved, `find` sees every unowned write to the id that will ever
   * succeed before the release. An unowned write never makes it fail.
   */
  own(id: string): Promise<Ownership>
}

/** A fetch stops once the blocks after its first have passed this size. */
export const FETCH_BYTES = 1 << 20

/** Checked text, such as a header, is this many hex digits of checksum and then JSON. */
export const CHECKSUM_DIGITS = 8

/** Each write checks inside its transaction that the id is still owned, and rejects with `OWNERSHIP_LOST` if not. */
export interface Ownership {
  /** Gives a key that no log has had, for `NewLog.log`. Only an engine that has this takes `shared` with a write. */
  reserve?(): Promise<number>
  /** Returns the new log's key. Rejects with `SESSION_EXISTS`, or `SESSION_NOT_FOUND` if `source` is not as expected. */
  create(log: NewLog): Promise<number>
  /** Also rejects with `OWNERSHIP_LOST` unless the id's log and its checksum are the expected ones. */
  append(append: Append): Promise<void>
  /**
   * Takes the id, the header, the summary and the metadata from its log, and drops the blocks and logs that no fork
   * needs. False if the id has no log.
   */
  remove(): Promise<boolean>
  release(): Promise<void>
}

/** The row of a log that each append rewrites. */
export interface Head {
  /** Random, and the seed of every checksum of this log. */
  salt: number
  head: number
  updatedAt: number
  /** Events before `baseEnd` are those of the log `base`. Null and 0 if nothing is inherited. */
  base: number | null
  baseEnd: number
  checksum: number
}

export interface LogRow extends Head {
  /** Never used twice. */
  log: number
}

/** A log that another inherits from. */
export interface BaseRow extends LogRow {
  /** The id of its session. Null once that is deleted. */
  session: string | null
}

export interface NeededLog extends LogRow {
  /** The seq up to which the log is needed: its head, or for a deleted one what its forks inherit. */
  needed: number
}

export interface SessionRow extends LogRow {
  id: string
  /** Checked text, as are the summary and the metadata. Null only through damage. */
  header: string | null
  summary: string | null
  /** The labels and the given title. Null if the session has never had either. */
  metadata: string | null
}

export interface HeaderRow {
  id: string
  text: string
  /** For filtering. As JSON, since a column of text cannot hold every string. */
  cwd: string | null
  parent: string | null
}

export interface MetadataRow {
  text: string
  /** The `pairDigest` of each label, sorted. Lists are filtered by these, and the feed carries them. */
  digests: string[]
}

export interface MetadataChange {
  id: string
  log: number
  expected: string | null
  metadata: MetadataRow
}

/** What goes with blocks that are stored sealed from the start. */
export type Shared = Pick<Packed, 'strings' | 'uses'>

export interface NewLog {
  /** A reserved key. Without one, the engine chooses. */
  log?: number
  head: Head
  header: HeaderRow
  summary: string | null
  metadata: MetadataRow | null
  /** They start at `head.baseEnd`. A fork may have some too. */
  blocks: Block[]
  shared?: Shared
  /**
   * The session that this one inherits from, which must still have this log and this text as its metadata. If it has
   * this id, it is replaced.
   */
  source?: { id: string; log: number; metadata: string | null }
}

export interface Append {
  log: number
  expected: Head
  /** It may be the same as `expected`, with no blocks, if only the summary changes. */
  head: Head
  /** Null leaves the summary as it is. */
  summary: string | null
  blocks: Block[]
  shared?: Shared
}

/** The checksum digits that the stored header, summary and metadata must start with. Null where there must be none. */
export interface TextChecksums {
  header: string
  summary: string | null
  metadata: string | null
}

export interface UnownedAppend extends Append {
  id: string
  checksums: TextChecksums
}

export interface StoredRewrite {
  sessions: SessionRewrite[]
  swaps: LogSwap[]
}

export interface SessionRewrite {
  id: string
  log: number
  /** That of the head. */
  expectedChecksum: number
  checksums: TextChecksums
  header: HeaderRow
  /** Null removes the summary. */
  summary: string | null
  /** Null leaves the metadata as it is. */
  metadata: MetadataRow | null
}

export interface LogSwap {
  log: number
  /** The first event that changes. All its `readers` must be among the rewritten sessions. */
  seq: number
  swap: Swap
}
