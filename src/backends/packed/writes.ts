// The writes that share group commits. Runs in the helper, inside a write transaction.
import { existsSync } from 'node:fs'
import type { Block } from '../../codec/encode.ts'
import type { StringUse } from '../../codec/pack.ts'
import type { NewLog, UnownedAppend } from '../blocks/engine.ts'
import type { Connection } from '../sqlite/connection.ts'
import type { QueuedWrite } from './commit-message.ts'
import { putHeader, putMetadata, putSummary } from './edits.ts'
import type { FeedWriter } from './feed-tables.ts'
import { addToJournal } from './journal.ts'
import type { LogBlock } from './journal-rows.ts'
import { addLabels, dropLabels, makeRoomToUnlist, relist } from './listing.ts'
import { checkRoom, PAST_HEAD } from './places.ts'
import { hasChecksums, logOf, sessionRow } from './queries.ts'
import { dropSession } from './removal.ts'
import { insertBlocks } from './stored-blocks.ts'
import { addStrings } from './strings.ts'

interface SessionWrite {
  id: string
  /** The file of the writer's lock. Absent in memory, and for a write without a writer. */
  lock?: string
  /** Set if the id must have no owner. */
  isUnowned?: boolean
  /** Set if the blocks are sealed. */
  uses?: StringUse[]
}

export interface AppendWrite extends SessionWrite {
  kind: 'append'
  log: number
  expectedChecksum: number
  head: number
  updatedAt: number
  checksum: number
  summary: string | null
  checksums?: UnownedAppend['checksums']
  /** Asks that the log leave the indexes of lists, since more appends will follow. */
  isStreaming?: boolean
  /** Set once a writer has appended so often that its blocks are likely to be sealed. */
  isLongStream?: boolean
}

export interface CreateWrite extends SessionWrite, Omit<NewLog, 'blocks' | 'shared'> {
  kind: 'create'
}

/** `relist` follows a writer's last append. `wait` writes nothing, and ends after any commit that is under way. */
export type PackedWrite = AppendWrite | CreateWrite | { kind: 'relist'; log: number } | { kind: 'wait' | 'reserve' }

export interface WriteRefusal {
  reason: 'ownership' | 'exists' | 'sourceChanged' | 'moved' | 'strayBlock'
  storedHead?: number
}

/** The log's key, or why nothing was written. A refusal leaves the other writes of the commit alone. */
export type WriteOutcome = number | WriteRefusal

/** Fewer small appends than this gain from the journal only if they are sealed before they have to be folded. */
const FEWEST_FOR_JOURNAL = 4
const LARGEST_FOR_JOURNAL = 8192

function suitsJournal({ write, blocks }: QueuedWrite): boolean {
  const size = blocks.reduce((sum, { bytes }) => sum + bytes.length, 0)
  return write.kind === 'append' && !write.uses && size > 0 && size <= LARGEST_FOR_JOURNAL
}

export function isWorthJournal(group: readonly QueuedWrite[]): boolean {
  const small = group.filter(suitsJournal)
  return small.length >= FEWEST_FOR_JOURNAL || small.some(({ write }) => 'isLongStream' in write)
}

export function applyAll(sql: Connection, feed: FeedWriter, group: readonly QueuedWrite[], usesJournal: boolean) {
  const isLocked = group.length >= FEWEST_FOR_JOURNAL ? sql.lockFinder() : existsSync
  const journalled: LogBlock[] = []
  const outcomes = group.map((queued): WriteOutcome => {
    const { write, blocks } = queued
    if (write.kind === 'relist') relist(sql, write.log)
    if (write.kind !== 'append' && write.kind !== 'create') return write.kind === 'reserve' ? reserveLog(sql) : 0
    const mayWrite = write.isUnowned ? sql.ownerOf(write.id) === undefined : !write.lock || isLocked(write.lock)
    if (!mayWrite) return { reason: 'ownership' }
    const journalFrom = usesJournal && suitsJournal(queued) ? (blocks[0] as Block).start : null
    const log = write.kind === 'append' ? moveHead(sql, feed, write, journalFrom) : createLog(sql, feed, write)
    if (typeof log !== 'number') return log
    putSummary(sql, log, write.summary)
    if (journalFrom === null) insertBlocks(sql, log, blocks)
    else for (const { start, bytes } of blocks) journalled.push({ log, start, bytes })
    if (write.uses) addStrings(sql, log, { strings: queued.strings ?? [], uses: write.uses })
    return log
  })
  addToJournal(sql, journalled)
  return outcomes
}

// OR FAIL spares SQLite a journal for the statement. A failure rolls the whole transaction back anyway.
const headUpdate = (listing: string) =>
  `UPDATE OR FAIL logs SET head = ?1, updated_at = ?2, checksum = ?3, changed = ?4,
   journal_from = coalesce(journal_from, ?6)${listing} WHERE log = ?5`
const MOVE_HEAD = {
  listed: headUpdate(', listed_at = ?2'),
  unlisted: headUpdate(', listed_at = NULL'),
  stillUnlisted: headUpdate(''),
}
const HAS_STRAY = `EXISTS (SELECT 1 FROM blocks WHERE ${PAST_HEAD})`

/** The usual append of a streaming writer. It reads no row: moving the log's row in the feed makes all the checks. */
function moveUnlistedHead(sql: Connection, feed: FeedWriter, write: AppendWrite, journalFrom: number | null): boolean {
  const { id, log, head, updatedAt, checksum, expectedChecksum } = write
  const statement = `UPDATE OR FAIL changes SET position = ?1 WHERE log = ?2 AND position = (SELECT changed FROM logs
    WHERE log = ?2 AND +id = ?3 AND checksum = ?4 AND listed_at IS NULL AND NOT ${HAS_STRAY})`
  const position = feed.enterBy((next) => sql.run(statement, next, log, id, expectedChecksum) > 0)
  if (position !== undefined) sql.run(MOVE_HEAD.stillUnlisted, head, updatedAt, checksum, position, log, journalFrom)
  return position !== undefined
}

function moveHead(sql: Connection, feed: FeedWriter, write: AppendWrite, journalFrom: number | null): WriteOutcome {
  const { id, log, head, updatedAt, checksum } = write
  checkRoom(log, head)
  if (!write.isUnowned && moveUnlistedHead(sql, feed, write, journalFrom)) return log
  const row = sql.get<{ storedHead: number; checksum: number; changed: number | null; hasStray: number }>(
    `SELECT head + 0.0 AS storedHead, checksum + 0.0 AS checksum, changed + 0.0 AS changed, ${HAS_STRAY} AS hasStray
     FROM logs WHERE log = ? AND id = ?`,
    log,
    id,
  )
  if (row?.checksum !== write.expectedChecksum || !hasTexts(sql, write))
    return { reason: 'moved', storedHead: row?.storedHead }
  if (row.hasStray) return { reason: 'strayBlock' }
  const position = feed.enter(log, row.changed)
  const statement = write.isStreaming && makeRoomToUnlist(sql, position) ? MOVE_HEAD.unlisted : MOVE_HEAD.listed
  dropLabels(sql, log)
  sql.run(statement, head, updatedAt, checksum, position, log, journalFrom)
  addLabels(sql, log)
  return log
}

function hasTexts(sql: Connection, { id, checksums }: AppendWrite): boolean {
  return !checksums || hasChecksums(sessionRow(sql, id), checksums)
}

/** SQLite notes in `sqlite_sequence` the highest key that a log has had. */
function reserveLog(sql: Connection): number {
  const row = "FROM sqlite_sequence WHERE name = 'logs'"
  const highest = `max(coalesce((SELECT max(seq) ${row}), 0), coalesce((SELECT max(log) FROM logs), 0))`
  const { log } = sql.get(`SELECT ${highest} + 1 AS log`) as { log: number }
  sql.run(`DELETE ${row}`)
  sql.run("INSERT INTO sqlite_sequence VALUES ('logs', CAST(? AS INTEGER))", log)
  return log
}

function createLog(
  sql: Connection,
  feed: FeedWriter,
  { id, log: reserved, head, header, metadata, source }: CreateWrite,
): WriteOutcome {
  const parent = source && sessionRow(sql, source.id)
  if (source && (parent?.log !== source.log || parent.metadata !== source.metadata)) return { reason: 'sourceChanged' }
  const replaced = logOf(sql, id)
  if (replaced !== undefined && replaced !== source?.log) return { reason: 'exists' }
  if (replaced !== undefined) dropSession(sql, feed, replaced)
  const { log } = sql.get(
    `INSERT INTO logs (log, id, salt, head, updated_at, base, base_end, checksum, listed_at, changed)
     VALUES (?8, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?4, NULL) RETURNING log`,
    ...[id, head.salt, head.head, head.updatedAt, head.base, head.baseEnd, head.checksum, reserved ?? null],
  ) as { log: number }
  checkRoom(log, head.head)
  sql.run('UPDATE logs SET changed = ? WHERE log = ?', feed.enter(log, null), log)
  putHeader(sql, log, header)
  if (metadata) putMetadata(sql, log, metadata)
  return log
}
