import { readSurface, readTranscript, search, sessionUsage, stats, sumUsage } from '../index.ts'
import { choices, details, sessions } from './listing.ts'
import type { Answers } from './page/wire.ts'
import { numberIn, type Question } from './question.ts'
import { timelineOf } from './timelines.ts'

const HITS = 40

const idIn = (query: URLSearchParams) => query.get('id') ?? ''

const ANSWERS: { [Path in keyof Answers]: (question: Question) => Promise<Answers[Path]> } = {
  sessions,
  choices,
  details,
  async figures({ store, prices, query }) {
    const infos = await Promise.all(query.getAll('id').map((id) => store.stat(id)))
    return sessionUsage(
      store,
      infos.filter((info) => info !== undefined),
      { prices },
    )
  },
  transcript: ({ store, query }) =>
    readTranscript(store, idIn(query), {
      from: numberIn(query, 'from'),
      to: numberIn(query, 'to'),
      limit: numberIn(query, 'limit'),
    }),
  surface: async ({ store, query }) => ({ items: await readSurface(store, idIn(query)) }),
  timeline: ({ store, query }) => timelineOf(store, idIn(query)),
  async search({ store, query }) {
    const options = { limit: HITS + 1, toolOutput: query.has('output') }
    const { hits, unreadable } = await search(store, query.get('words') ?? '', options)
    return { hits: hits.slice(0, HITS), hasMore: hits.length > HITS, unreadable }
  },
  async usage({ store, prices, query }) {
    const { total, usage, projects, tools, unreadable } = await stats(store, {
      prices,
      since: numberIn(query, 'since'),
    })
    const byModel = Map.groupBy(usage, ({ model }) => model)
    return {
      total,
      days: usage,
      models: Array.from(byModel, ([name, rows]) => ({ ...sumUsage(rows), name })),
      projects: projects.map(({ project, ...figures }) => ({ ...figures, name: project })),
      tools,
      unreadable,
    }
  },
}

const BY_PATH = new Map(Object.entries(ANSWERS).map(([name, answer]) => [`/api/${name}`, answer]))

export function answerAt(path: string): ((question: Question) => Promise<unknown>) | undefined {
  return BY_PATH.get(path)
}
