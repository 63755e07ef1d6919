import type { Damage, SessionEvent, SessionHeader, SessionInfo } from '../model/types.ts'
import type { Repair } from './repair.ts'
import type { Rewrite } from './rewrite.ts'

/** How one backend differs from the others, for those who must allow for it. */
export interface Traits {
  /** Other programs write these logs too, and no head is stored, so a log may be torn, tangled or rewritten. */
  readonly hasOtherWriters?: boolean
  /** dsh reads this store's files, so it should hold only logs that dsh accepts. */
  readonly isReadByDsh?: boolean
  /** How long the sessions of a writer that died stay owned. Absent if they are free at once. */
  readonly takeoverMs?: number
  /** A sentence on where the text of deleted sessions may stay whatever turnkeep does. Absent on a local store. */
  readonly outOfReach?: string
}

/** The events before the seq `below` are stored only once, with the session `id`. */
export interface SharedHistory {
  id: string
  below: number
}

/** What a backend provides for looking after a store. Nothing here is on the append path. */
export interface Upkeep {
  readonly traits?: Traits
  readonly repair?: Repair
  /** The bytes charged to each session; 0 for one that is not stored. Every stored byte is charged to exactly one. */
  sizes(ids: readonly string[]): Promise<number[]>
  /** The nearest session whose stored events a fork uses. Absent on a backend whose forks are copies. */
  sharedHistory?(id: string): Promise<SharedHistory | undefined>
  /** Bytes of the whole store, without derived data. */
  totalSize(): Promise<number>
  /** All that is stored for a session, in stored order, past any hole and whatever the seqs. Never writes. */
  scan(id: string, from?: number): AsyncIterable<Scanned>
  /** Faults in the store's own structure, which reading each session would not show. Never writes. */
  check(): Promise<StructureFault[]>
  /** Damage that shows without decoding events. Absent if a list finds that much already. Never writes. */
  probe?(info: SessionInfo, from?: number): Promise<Damage | undefined>
  /** Where deleted text has outlived a compaction, and what to do, as sentences. Absent if it cannot. Never writes. */
  remnants?(): Promise<string[]>
  readonly aside?: AsideFiles
  /** Keeps bytes durably in a file that goes when the session does. The same name replaces. Returns its path. */
  setAside(id: string, name: string, bytes: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<string>
  /**
   * Gives logs new headers, in order. A header with another id moves the log to that id, which must be free by
   * then. One commit on a database; on files, one atomic step a change. The caller has claimed every id.
   */
  reheader(changes: readonly { id: string; header: SessionHeader }[]): Promise<void>
  /**
   * The other sessions that read the same stored copy of a session's event at `seq`: forks, parents and their forks,
   * also through deleted logs. Absent on a backend whose forks are copies.
   */
  sharers?(id: string, seq: number): Promise<string[]>
  /**
   * Changes sessions in place, durably, and enters each in the feed. A session changes whole or not at all, and those
   * that share stored events change in one commit. Where several changes name one stored event, the first counts.
   * Rejects with `OWNERSHIP_LOST`, with nothing stored, if a session is at another revision, or if a session that is
   * not among `changes` reads an event that would change. The caller has claimed every id.
   */
  rewrite?(changes: readonly Rewrite[]): Promise<void>
  /**
   * Leaves no old copy of anything rewritten or deleted in the store's files. Unlike `Backend.erase`, it may take time
   * in proportion to the store. Unlike `compact`, it packs nothing anew. Safe beside writers.
   */
  wipe?(): Promise<void>
  /** Packs sessions as tightly as the backend can, wipes what was deleted, and gives space back. Safe beside writers. */
  compact(progress?: (done: number, total: number) => void): Promise<void>
  /** Copies the store, as of one moment for each session, to a path where nothing is. Returns the copy's location. */
  backup(path: string): Promise<string>
}

export interface AsideFiles {
  /** The paths of all set-aside files. */
  files(): Promise<string[]>
  /** The paths of the files that are kept with one session and are not read as part of it. */
  filesOf?(id: string): Promise<string[]>
  /** The folders that hold set-aside files of none of these ids. */
  strays(ids: readonly string[]): Promise<string[]>
  /** Takes a session's files along to its new id. */
  move(from: string, to: string): Promise<void>
}

export type Scanned = { events: SessionEvent[] } | BadBytes

export interface BadBytes {
  unreadable: Uint8Array
  reason: string
  /** For bytes of a compressed log that give no text: what stands where a frame should. */
  frame?: 'cut' | 'zeros' | 'damaged'
}

export interface StructureFault {
  session?: string
  seq?: number
  reason: string
}
