import type { NewHeader, SessionEvent, SessionInfo, SessionList } from '../model/types.ts'
import type { Writer } from './writer.ts'

export interface ReadOptions {
  from?: number
  /** Exclusive. */
  to?: number
  /** Only events of these types. */
  types?: readonly string[]
}

export interface ListOptions {
  cwd?: string
  /** Only sessions with this `parentSession`. */
  parent?: string
  limit?: number
  cursor?: string
}

export interface FollowOptions {
  from?: number
  signal?: AbortSignal
}

/** The fork's header, and the number of events that it inherits: all, by default. */
export interface ForkOptions extends NewHeader {
  at?: number
}

/** Sessions as append-only logs. Reads never write, take no ownership, and are never silently short. */
export interface Store extends AsyncDisposable {
  /** Where the store is, without any password. */
  readonly location: string
  /** Takes ownership of a new id. Nothing is stored before the first append. */
  create(header: NewHeader): Promise<Writer>
  /** Takes ownership of a stored session. Adds no event. */
  open(id: string): Promise<Writer>
  read(id: string, options?: ReadOptions): Promise<SessionEvent[]>
  /** Reads in bounded memory. */
  pages(id: string, options?: ReadOptions): AsyncIterable<SessionEvent[]>
  /** History, then events as any process appends them. Ends when `signal` aborts or the store closes. */
  follow(id: string, options?: FollowOptions): AsyncIterable<SessionEvent>
  stat(id: string): Promise<SessionInfo | undefined>
  /** Last updated first. */
  list(options?: ListOptions): Promise<SessionList>
  /** Stores a new session that holds events [0, at) of `id`, and takes ownership of it. */
  fork(id: string, options: ForkOptions): Promise<Writer>
  /** Removes a session, even a damaged one, and leaves its forks whole. Refuses one that has a live writer. */
  delete(id: string): Promise<void>
  /** Closes its writers, then the store. */
  close(): Promise<void>
}
