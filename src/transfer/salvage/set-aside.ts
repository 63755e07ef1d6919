import { createHash } from 'node:crypto'
import type { BackedStore } from '../../store/backed-store.ts'
import type { SourceLog } from '../sources/source-log.ts'
import type { Stretch } from './runs.ts'
import { Selector } from './select.ts'

/** `text` is for people, and `base64` is exact. */
function unreadableLine(unreadable: Uint8Array, reason: string): string {
  const bytes = Buffer.from(unreadable)
  return `${JSON.stringify({ unreadable: reason, text: bytes.toString(), base64: bytes.toString('base64') })}\n`
}

async function* leftoverLines(log: SourceLog, leftover: Stretch[]): AsyncGenerator<Buffer> {
  const selector = new Selector(leftover)
  for await (const item of log.scan()) {
    if ('unreadable' in item) yield Buffer.from(unreadableLine(item.unreadable, item.reason))
    else yield Buffer.from(selector.pick(item.events).reduce((text, event) => `${text}${JSON.stringify(event)}\n`, ''))
  }
}

/** Keeps what a log holds beside its sessions, as JSON lines. The file is named by its content, so reruns share it. */
export async function setAside(store: BackedStore, id: string, log: SourceLog, leftover: Stretch[]): Promise<string> {
  const digest = createHash('sha256')
  for await (const bytes of leftoverLines(log, leftover)) digest.update(bytes)
  const name = `unplaced-${digest.digest('hex').slice(0, 12)}.jsonl`
  return store.change(({ upkeep }) => upkeep.setAside(id, name, leftoverLines(log, leftover)))
}
