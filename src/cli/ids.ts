import { hasCode, quote, TurnkeepError } from '../model/errors.ts'
import type { Store } from '../store/store.ts'
import { idsOf } from '../upkeep/overview.ts'
import { UsageError } from './usage.ts'

const NAMED_MATCHES = 3
/** Enough for dsh's `session-` and the first group of a UUID. */
const SHORT_ID = 16

/** The id that a user's word means: itself if it is stored, even damaged, else the only id that starts with it. */
export async function resolveId(store: Store, word: string): Promise<string> {
  const [id = word] = await resolveIds(store, [word])
  return id
}

/** Like `resolveId`, without repeats. Lists the store at most once. */
export async function resolveIds(store: Store, words: readonly string[]): Promise<string[]> {
  const ids = new Set<string>()
  let stored: string[] | undefined
  for (const word of words) {
    if (word === '') throw new UsageError('A session id cannot be empty.')
    if (await isStored(store, word)) {
      ids.add(word)
    } else {
      stored ??= idsOf(await store.list())
      ids.add(onlyMatch(word, stored, store.location))
    }
  }
  return [...ids]
}

/** Maps each long id to a prefix that no other of `ids` has. */
export function shortIds(ids: readonly string[]): Map<string, string> {
  const sorted = ids.toSorted()
  return new Map(
    sorted.map((id, index) => {
      let length = SHORT_ID
      const isShared = (prefix: string) =>
        sorted[index - 1]?.startsWith(prefix) || sorted[index + 1]?.startsWith(prefix)
      while (length < id.length && (isShared(id.slice(0, length)) || !id.slice(0, length).isWellFormed())) length++
      // Saving a few characters is not worth cutting a name that someone chose.
      return [id, id.length - length > 8 ? id.slice(0, length) : id]
    }),
  )
}

async function isStored(store: Store, id: string): Promise<boolean> {
  try {
    return (await store.stat(id)) !== undefined
  } catch (error) {
    if (hasCode(error, 'CORRUPT')) return true
    throw error
  }
}

function onlyMatch(word: string, stored: string[], location: string): string {
  const matches = stored.filter((id) => id.startsWith(word)).sort()
  const [first] = matches
  if (first === undefined) {
    const message = `No session in ${location} has an id that starts with ${quote(word)}. Run "turnkeep ls" to see them.`
    throw new TurnkeepError('SESSION_NOT_FOUND', message, { session: word, location })
  }
  if (matches.length === 1 || first === word) return first
  const names = matches.slice(0, NAMED_MATCHES).map(quote).join(', ')
  const others = matches.length > NAMED_MATCHES ? ' and others' : ''
  const message = `${matches.length} ids start with ${quote(word)}: ${names}${others}. Type more of the id.`
  throw new TurnkeepError('INVALID_INPUT', message, { location })
}
