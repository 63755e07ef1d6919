import { LRUCache } from 'lru-cache'
import { keysOf } from '../../codec/pack.ts'
import { withStrings } from '../../codec/references.ts'
import type { Run } from '../../codec/run.ts'
import { decodeLargeString, decodeString, type SharedString } from '../../codec/shared-string.ts'
import { MiB } from '../../model/limits.ts'
import type { Engine } from './engine.ts'

/** In UTF-16 units. Events that repeat a string then share it in memory too. */
const KEPT_LENGTH = 16 * MiB

/** Fetches the shared strings of one read. */
export class StringLoader {
  readonly #engine: Pick<Engine, 'strings'>
  #kept: LRUCache<string, string> | undefined
  /** For the runs that were loaded last: each string, decoded once it is asked for. */
  #loaded = new Map<string, string | SharedString>()

  constructor(engine: Pick<Engine, 'strings'>) {
    this.#engine = engine
  }

  /** Fetches what these runs need, in one call to the engine at most. */
  async load(runs: readonly Run[]): Promise<void> {
    this.#loaded = new Map()
    const missing: string[] = []
    for (const key of keysOf(runs)) {
      const text = this.#kept?.get(key)
      if (text === undefined) missing.push(key)
      else this.#loaded.set(key, text)
    }
    if (missing.length === 0) return
    for (const stored of await this.#engine.strings(missing)) {
      const text = await decodeLargeString(stored)
      this.#loaded.set(stored.key, text === undefined ? stored : this.#keep(stored.key, text))
    }
  }

  /** One of the runs that were loaded last, whole. Throws `CORRUPT` if a string is missing or damaged. */
  fill(run: Run): Run {
    return withStrings(run, (key) => {
      const found = this.#loaded.get(key)
      if (typeof found !== 'object') return found
      const text = this.#keep(key, decodeString(found))
      this.#loaded.set(key, text)
      return text
    })
  }

  /** What is stored of the run's strings, for setting aside: the text of those that read, and the bytes of the rest. */
  remainsOf({ references = [] }: Run): Record<string, string | { unreadable: string } | null> {
    const remains = (key: string) => {
      const found = this.#loaded.get(key)
      if (typeof found !== 'object') return found ?? null
      try {
        return decodeString(found)
      } catch {
        return { unreadable: Buffer.from(found.bytes).toString('base64') }
      }
    }
    return Object.fromEntries(references.map(({ key }) => [key, remains(key)]))
  }

  #keep(key: string, text: string): string {
    this.#kept ??= new LRUCache({ maxSize: KEPT_LENGTH, sizeCalculation: ({ length }) => length || 1 })
    this.#kept.set(key, text)
    return text
  }
}
