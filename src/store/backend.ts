import type { LabelFilter } from '../model/labels.ts'
import type {
  Damage,
  Labels,
  SessionEvent,
  SessionHeader,
  SessionInfo,
  SessionUpdate,
  SetAside,
  Summary,
  Unreadable,
} from '../model/types.ts'
import type { Feed } from './feed.ts'
import type { IndexHome } from './search-index.ts'
import type { Upkeep } from './upkeep.ts'

/**
 * What a storage engine provides. The store has checked every argument, and calls nothing that writes on a
 * read-only backend. Whatever a backend throws that is no `TurnkeepError`, the store gives a storage code.
 *
 * A call with `within` treats a session that lacks one of those labels, or whose labels do not read, as not stored.
 * It checks the labels of the very log that it goes on to use, so that an id which changes hands leaks nothing.
 */
export interface Backend {
  /** Fit to print: it holds no password. */
  readonly location: string
  readonly upkeep: Upkeep
  readonly feed: Feed
  readonly searchIndex: IndexHome
  /** Rejects with `CORRUPT` if the session is stored but its header does not read. */
  stat(id: string, within?: LabelFilter): Promise<SessionInfo | undefined>
  /** Last updated first, then by id. One bad session never fails it. */
  list(query: ListQuery): Promise<{ sessions: SessionInfo[]; unreadable: Unreadable[] }>
  /**
   * Pages of bounded size, none empty, with no lock held between them. Skips a trailing fragment, and rejects
   * with `CORRUPT` at any other hole that would make the result short, or with `SESSION_NOT_FOUND`.
   */
  read(id: string, range: Range): AsyncIterable<SessionEvent[]>
  /** Takes ownership of an id, stored or not. Rejects with `SESSION_OWNED`. */
  claim(id: string): Promise<Claim>
  /** Names the live owner of an id, without writing. */
  owner(id: string): Promise<string | undefined>
  /**
   * Stores `updated(metadata, update)` durably, without ownership and without disturbing the owner. Of two updates
   * that race, neither is lost. Resolves to the session as it is then, or to undefined if it is not stored.
   */
  update(id: string, update: SessionUpdate, within: LabelFilter): Promise<SessionInfo | undefined>
  /**
   * A quick way to append without claiming: one commit, which also checks that the id has no owner. Resolves to
   * undefined, with nothing stored, if anything is not as expected. The store then claims the id and finds out what.
   */
  appendOnce?(append: SingleAppend): Promise<SessionInfo | undefined>
  /**
   * Called after sessions were removed. When it resolves, their text is in none of the store's files. Its cost does
   * not grow with the store. Absent where `Claim.remove` leaves nothing within reach.
   */
  erase?(): Promise<void>
  /** Called once, after every claim was released. */
  close(): Promise<void>
}

export interface Range {
  from: number
  /** Exclusive; `Infinity` for the head. */
  to: number
  types?: ReadonlySet<string>
  within?: LabelFilter
  /** What `stat` has just returned. The read may end at its head, and spare itself finding the log again. */
  known?: SessionInfo
}

export interface ListQuery {
  cwd?: string
  parent?: string
  idPrefix?: string
  /** Also holds for what is listed as unreadable. */
  within: LabelFilter
  /** Only sessions that sort after this one. */
  after?: { updatedAt: number; id: string }
  limit?: number
}

export interface SingleAppend {
  id: string
  /** The store's own copies. The first one's seq must be the stored head. They may be none. */
  events: SessionEvent[]
  summary?: Summary
  /** The session must still be at this revision. */
  revision?: string
  /** Present if this commit stores the session. */
  create?: { header: SessionHeader; labels: Labels }
  within: LabelFilter
}

/** Ownership of one id. The store makes one call at a time on it, apart from `encode`. */
export interface Claim<Batch = unknown> {
  /** Whether anything is stored under the id, readable or not. */
  exists(): Promise<boolean>
  /** Finds the head of a stored log and its first hole, and changes nothing. Precedes appends to it. */
  load(): Promise<Loaded | undefined>
  /** Moves the hole that `load` found, and all after it, to a durable file; then takes them out of the log. */
  cut(): Promise<SetAside>
  /** Serializes events at once, so that the caller may change them afterwards. They may be none. */
  encode(events: readonly SessionEvent[], header: SessionHeader): Batch
  /**
   * Like `encode`, in one pass with the checking of the events. It calls `check` with the index of each event that it
   * cannot itself tell to be valid and in its place, before it uses that event. `bytes` is the memory of the batch.
   */
  checkAndEncode?(events: readonly SessionEvent[], check: (index: number) => void): { batch: Batch; bytes: number }
  /**
   * Stores all of a commit durably, or none of it. Checks ownership and the stored head first, and rejects with
   * `OWNERSHIP_LOST` if either moved, or with `SESSION_EXISTS` if a session to create has appeared.
   */
  append(commit: Commit<Batch>): Promise<void>
  /** Stores the session, whole or not at all, with events [0, at) of its parent and its own. Appends may follow. */
  fork(fork: Fork<Batch>): Promise<void>
  /** Removes the session and what was set aside from it, however damaged. False if there was none. */
  remove(): Promise<boolean>
  release(): Promise<void>
}

export interface Loaded {
  /** Its `eventCount` and `updatedAt` describe the events before the hole. */
  info: SessionInfo
  hole?: Hole
}

export interface Hole extends Damage {
  seq: number
  /**
   * The types of the records that still read, from the hole on, whatever their seqs. Empty for a trailing
   * fragment. Absent on a backend that cannot tear, where every hole is corruption.
   */
  beyond?: ReadonlySet<string>
}

export interface Commit<Batch> {
  header: SessionHeader
  /** Present if this commit stores the session. */
  create?: { labels: Labels }
  /** The head before and after the commit. */
  from: number
  to: number
  batches: Batch[]
  /** The session's `updatedAt` after the commit. */
  updatedAt: number
  /** Replaces the stored summary. */
  summary?: Summary
}

export interface Fork<Batch = unknown> {
  header: SessionHeader
  labels: Labels
  parent: SessionInfo
  /** Holds for the parent. */
  within: LabelFilter
  /** The fork inherits the seqs before `at`, and `batch` holds those from there up to `to`. */
  at: number
  to: number
  batch: Batch
  summary?: Summary
  updatedAt: number
}
