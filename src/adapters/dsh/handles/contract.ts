// What the plugin uses of dsh 0.1.3 and later. Their own types cannot be installed beside those of the coordinator.
import type { Context } from '@deepseek-ai/cordis'
import type { JsonObject, SessionEvent, SessionHeader } from '../../../model/types.ts'

export type Access = 'read' | 'write'

export interface Cancellable {
  signal?: AbortSignal
}

export interface CreateOptions extends Cancellable {
  inheritedEventCount?: number
  /** `events` is the child's whole history, and its first `endSeq` events are the parent's. */
  parentSource?: { sessionId: string; endSeq: number; events: readonly SessionEvent[] }
}

export interface Snapshot {
  header: SessionHeader
  revision: string
  formatStatus: 'current' | 'migration-required'
  eventCount?: number
}

/** The exports of `dsh-session-persistence`. */
export interface HandleApi {
  SessionPersistence: new (ctx: Context) => object
  SessionPersistenceNotFoundError: new (id: string) => Error
  SessionAlreadyExistsError: new (id: string) => Error
  SessionAlreadyOwnedError: new (id: string) => Error
  SessionOwnershipLostError: new (id: string) => Error
  SessionReadOnlyError: new (id: string, operation: string) => Error
  SessionHandleClosedError: new (id: string, operation: string) => Error
  SessionPersistenceCorruptionError: new (message: string, options: ErrorOptions) => Error
  SessionFormatUnsupportedError: new (message: string) => Error
  materializeCreateHeader(header: SessionHeader): SessionHeader
  materializeAppendBatch(events: readonly SessionEvent[]): readonly SessionEvent[]
  assertVersion(header: SessionHeader): void
  assertContiguous(id: string, events: readonly SessionEvent[], nextSeq: number): void
  validateStoredEvents(header: SessionHeader, events: SessionEvent[]): SessionEvent[]
}

/** A host that lacks one of these has a contract that the plugin does not know. */
export const HANDLE_EXPORTS: readonly (keyof HandleApi)[] = [
  'SessionPersistence',
  'SessionPersistenceNotFoundError',
  'SessionAlreadyExistsError',
  'SessionAlreadyOwnedError',
  'SessionOwnershipLostError',
  'SessionReadOnlyError',
  'SessionHandleClosedError',
  'SessionPersistenceCorruptionError',
  'SessionFormatUnsupportedError',
  'materializeCreateHeader',
  'materializeAppendBatch',
  'assertVersion',
  'assertContiguous',
  'validateStoredEvents',
]

export interface Upgraded {
  header: SessionHeader
  inheritedEventCount: number
  events: readonly SessionEvent[]
}

export interface Catalog {
  readHeader(line: object): { status: string; header?: SessionHeader; reason?: string }
  createRestore(
    line: object,
    options: { recovery: 'strict'; validation: 'transformed' },
  ): { decodeRow(row: unknown): void; finish(): Upgraded }
}

/** The exports of `dsh-session-format-catalog`. */
export interface Catalogs {
  sessionFormatCatalog: Catalog
  /** From format 4 on. */
  createSessionFormatCatalogWithChildren?(children: readonly JsonObject[]): Catalog
}

export interface HandleHost {
  api: HandleApi
  version: number
  loadCatalog(): Promise<Catalogs>
  /** Rejects if the part of the contract that only shows in the catalog is unknown. */
  checkContract(): Promise<void>
}
