import { vi } from 'vitest'
import { backends } from '../support/backends.ts'

// Nothing here reaches a network: the SDKs' telemetry is off, here and in child processes, before either loads.
process.env.OPENAI_AGENTS_DISABLE_TRACING = '1'
process.env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = '1'
process.env.DISABLE_TELEMETRY = '1'

export const [packed] = backends
/** The two jsonl spellings differ in nothing that an adapter touches. */
export const kinds = backends.filter(({ name }) => name !== 'jsonl plain')

/** Counts the events that are read through `store` from now on. */
export function countReads(store) {
  const count = { events: 0 }
  const [pages, read] = [store.pages.bind(store), store.read.bind(store)]
  vi.spyOn(store, 'pages').mockImplementation(async function* (...args) {
    for await (const page of pages(...args)) {
      count.events += page.length
      yield page
    }
  })
  vi.spyOn(store, 'read').mockImplementation(async (...args) => {
    const events = await read(...args)
    count.events += events.length
    return events
  })
  return count
}

export const said = (content) => ({ role: 'user', content })

export const entry = (uuid, content = uuid) => ({ type: 'user', uuid, message: said(content) })
