import { existsSync, globSync, readFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { decodeStorageRecord } from '@deepseek-ai/dsh-session'
import type { SessionEvent, SessionHeader } from '../src/index.ts'
import { generateLogs } from './generated-corpus.ts'

export interface Log {
  header: SessionHeader
  events: SessionEvent[]
}

const USUAL_FOLDER = fileURLToPath(new URL('../../shared/data/corpus', import.meta.url))

/** The folder to use, or undefined for the generated corpus. */
export function corpusFolder(named?: string): string | undefined {
  return named ?? (existsSync(USUAL_FOLDER) ? USUAL_FOLDER : undefined)
}

/** Format-0 logs, read with dsh's own decoder. Each gets a `cwd` that dsh accepts on this platform. */
export function loadCorpus(folder: string | undefined): Log[] {
  if (folder === undefined) return generateLogs()
  const files = globSync('**/*.jsonl', { cwd: folder }).sort()
  if (files.length === 0) throw new Error(`${folder} holds no *.jsonl log. Unpack compressed ones with "zstd -d".`)
  return files.map((file) => {
    const lines = readFileSync(join(folder, file), 'utf8').split('\n')
    const [{ type: _, ...header }, ...records] = lines.filter((line) => line.trim()).map((line) => JSON.parse(line))
    return { header: { ...header, cwd: tmpdir() }, events: records.flatMap(decodeStorageRecord) as SessionEvent[] }
  })
}

const BATCH_MS = 200
const FLUSHED_AFTER = new Set(['step/start', 'tool/call', 'turn/end'])

/** The batches in which a live host would have written these events. */
export function liveBatches(events: SessionEvent[]): SessionEvent[][] {
  const batches: SessionEvent[][] = []
  let open: SessionEvent[] | undefined
  for (const event of events) {
    if (!open || event.time - open[0].time > BATCH_MS) {
      open = []
      batches.push(open)
    }
    open.push(event)
    if (FLUSHED_AFTER.has(event.type)) open = undefined
  }
  return batches
}

/** `count` sessions, taking the logs in turn, each with its first `length` live batches. */
export function crowdOf(logs: Log[], count: number, length: number, prefix = 'crowd') {
  const batches = logs.map((log) => liveBatches(log.events).slice(0, length))
  return Array.from({ length: count }, (_, index) => ({
    header: { ...logs[index % logs.length].header, id: `${prefix}-${index}` },
    batches: batches[index % logs.length],
  }))
}
