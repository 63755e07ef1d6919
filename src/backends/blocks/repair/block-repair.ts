// Makes out a session of a block backend, whatever has become of its head, header or summary.
import { unbundle } from '../../../codec/bundle.ts'
import { sessionNotFound } from '../../../model/failures.ts'
import type { Recovered, Repair } from '../../../store/repair.ts'
import { CHECKSUM_DIGITS, type Engine, type LogRow, type SessionRow } from '../engine.ts'
import {
  BAD_HEADER,
  BAD_METADATA,
  checkedText,
  headOf,
  infoOf,
  isIntactHead,
  metadataOf,
  requireInfo,
} from '../records.ts'
import { scanSession } from '../scan.ts'
import { checksumSeed, saltOfText } from './checksum-seed.ts'
import { mendHeader } from './mend-header.ts'

const GUESSED_HEADER = `${BAD_HEADER}, so check the one rebuilt from what still reads of it`
const LOST_LABELS = `${BAD_METADATA}, so set them again`

export function blockRepair(engine: Engine): Repair {
  return { file: engine.file, recover: (id) => recover(engine, id) }
}

/** Tries each field that a scan depends on against the head's checksum, with the value that other evidence gives it. */
async function mendHead(engine: Engine, row: LogRow & Partial<SessionRow>, keys: number[]): Promise<LogRow> {
  if (isIntactHead(row)) return row
  const [block] = unbundle(await engine.blocks(row.log, 0, Number.MAX_SAFE_INTEGER))
  const baseEnd = block?.start ?? row.head
  const guesses: Partial<LogRow>[] = [{ baseEnd }, ...[null, ...keys].map((base) => ({ base }))]
  if (row.header) guesses.push({ salt: saltOfText(row.header) })
  if (block && block.bytes.length > 4) {
    guesses.push({ salt: (checksumSeed(block.bytes.subarray(4), block.bytes.readUInt32LE()) ^ block.start) >>> 0 })
  }
  const proven = guesses.map((guess) => ({ ...row, ...guess })).find(isIntactHead)
  // Otherwise the damage lies in another field. A base that does not meet the first block is not believed.
  return proven ?? (row.baseEnd === baseEnd || !block ? row : { ...row, base: null, baseEnd })
}

/** The session's own log, then those that it inherits from, each with its head mended as far as that can be done. */
async function mendChain(engine: Engine, logs: [SessionRow, ...LogRow[]]): Promise<[LogRow, ...LogRow[]]> {
  const all = new Map((logs.every(isIntactHead) ? logs : await engine.logs()).map((row) => [row.log, row]))
  const keys = [...all.keys()]
  const chain: [LogRow, ...LogRow[]] = [await mendHead(engine, logs[0], keys)]
  for (let child = chain[0]; child.base !== null && child.base < child.log; chain.push(child)) {
    const base = all.get(child.base)
    if (!base) break
    child = await mendHead(engine, base, keys)
  }
  return chain
}

async function recover(engine: Engine, id: string): Promise<Recovered> {
  const logs = await engine.find(id)
  if (!logs) throw sessionNotFound(id, engine.location)
  const [row] = logs
  const chain = await mendChain(engine, logs)
  const [own] = chain
  const sound = chain.map((log) => ({ ...log, ...headOf(log) })) as typeof logs
  const mended = { ...row, ...sound[0] }
  const isGuessed = infoOf(mended) === undefined
  if (isGuessed) {
    const createdAt = Number.isSafeInteger(own.updatedAt) ? own.updatedAt : 0
    const header = mendHeader(id, String(row.header).slice(CHECKSUM_DIGITS), createdAt)
    mended.header = checkedText({ ...header, id }, own.salt)
  }
  const { damage: _, ...info } = requireInfo(id, mended, engine.location)
  // Guessed labels could show the session to the wrong scope, so labels that do not read are left out.
  const hasLostLabels = metadataOf(mended) === undefined
  const reason = [isGuessed && GUESSED_HEADER, hasLostLabels && LOST_LABELS].filter(Boolean).join('; ')
  return {
    info: { ...info, eventCount: isIntactHead(own) ? own.head : 0 },
    doubt: reason ? { reason, hasLostLabels } : undefined,
    hasLostSummary: row.summary !== null && info.summary === undefined,
    original: { name: `original-head-${row.log}.json`, bytes: Buffer.from(`${JSON.stringify(row)}\n`) },
    scan: () => scanSession({ ...engine, find: async () => sound }, id),
    vouchesFor: (head) => head === own.head || isIntactHead({ ...own, head }),
  }
}
