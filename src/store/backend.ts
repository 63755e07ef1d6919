import type { Damage, SessionEvent, SessionHeader, SessionInfo, SetAside, Summary, Unreadable } from '../model/types.ts'
import type { Upkeep } from './upkeep.ts'

/**
 * What a storage engine provides. The store has checked every argument, and calls nothing that writes on a
 * read-only backend. Whatever a backend throws that is no `TurnkeepError`, the store gives a storage code.
 */
export interface Backend {
  readonly kind: 'packed' | 'rows' | 'jsonl' | 'postgres'
  /** Fit to print: it holds no password. */
  readonly location: string
  readonly upkeep: Upkeep
  /** Rejects with `CORRUPT` if the session is stored but its header does not read. */
  stat(id: string): Promise<SessionInfo | undefined>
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
  /** Calls `wake` when a session may have changed. Only a hint: followers also poll. Returns how to stop. */
  watch?(id: string, wake: () => void): () => void
  /** Called once, after every claim was released. */
  close(): Promise<void>
}

export interface Range {
  from: number
  /** Exclusive; `Infinity` for the head. */
  to: number
  types?: ReadonlySet<string>
}

export interface ListQuery {
  cwd?: string
  parent?: string
  /** Only sessions that sort after this one. */
  after?: { updatedAt: number; id: string }
  limit?: number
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
   * Stores all of a commit durably, or none of it. Checks ownership and the stored head first, and rejects with
   * `OWNERSHIP_LOST` if either moved, or with `SESSION_EXISTS` if a session to create has appeared.
   */
  append(commit: Commit<Batch>): Promise<void>
  /** Stores the session, whole or not at all, with events [0, at) of its parent. Appends may follow. */
  fork(fork: Fork): Promise<void>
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
  /** This commit stores the session. */
  create: boolean
  /** The head before and after the commit. */
  from: number
  to: number
  batches: Batch[]
  /** The session's `updatedAt` after the commit. */
  updatedAt: number
  /** Replaces the stored summary. */
  summary?: Summary
}

export interface Fork {
  header: SessionHeader
  parent: SessionInfo
  at: number
  updatedAt: number
}
