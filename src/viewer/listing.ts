import {
  describeSession,
  type FoundSession,
  findSessions,
  type Labels,
  type SessionState,
  type Store,
  TurnkeepError,
} from '../index.ts'
import type { Answers } from './page/wire.ts'
import { type Question, textIn } from './question.ts'

const FIRST_PAGE = 60
const LATER_PAGE = 500
const MOST_CHILDREN = 500
/** A filter suggests so many values, the most recently used first. Any other can be typed. */
const MOST_CHOICES = 200
const CHOICES_PAGE = 500

export async function sessions({ store, query }: Question): Promise<Answers['sessions']> {
  const filters = {
    agent: textIn(query, 'agent'),
    cwd: textIn(query, 'cwd'),
    state: textIn(query, 'state') as SessionState | undefined,
    labels: labelsIn(textIn(query, 'label')),
  }
  const cursor = textIn(query, 'cursor')
  const page = await findSessions(store, { ...filters, cursor, limit: cursor ? LATER_PAGE : FIRST_PAGE })
  const isFiltered = Object.values(filters).some(Boolean)
  return { ...page, ancestors: isFiltered ? [] : await ancestorsOf(store, page.sessions), location: store.location }
}

function labelsIn(label: string | undefined): Labels | undefined {
  if (label === undefined) return undefined
  const at = label.indexOf('=')
  if (at < 1) throw new TurnkeepError('INVALID_INPUT', 'Give a label as key=value, such as user=u1.')
  return { [label.slice(0, at)]: label.slice(at + 1) }
}

/** The parents that lie on other pages, so that no fork or subagent is shown without its own. */
async function ancestorsOf(store: Store, page: FoundSession[]): Promise<FoundSession[]> {
  const known = new Set(page.map(({ header }) => header.id))
  const family = [...page]
  for (const { header } of family) {
    const id = header.parentSession
    if (!id || known.has(id)) continue
    known.add(id)
    const parent = await describeSession(store, id).catch(() => undefined)
    if (parent) family.push(parent)
  }
  return family.slice(page.length)
}

export function details({ store, query }: Question): Promise<Answers['details']> {
  const childrenOf = async (parent: string) =>
    query.has('children') ? (await findSessions(store, { parent, limit: MOST_CHILDREN })).sessions : []
  return Promise.all(
    query.getAll('id').map(async (id) => ({
      id,
      description: await describeSession(store, id),
      children: await childrenOf(id),
    })),
  )
}

/** With `latest`, it looks at one page of sessions, however many the store has. */
export async function choices({ store, query, signal }: Question): Promise<Answers['choices']> {
  const [agents, directories, labels] = [new Set<string>(), new Set<string>(), new Set<string>()]
  let cursor: string | undefined
  do {
    const page = await findSessions(store, { cursor, limit: CHOICES_PAGE })
    for (const session of page.sessions) {
      agents.add(session.agent)
      if (session.directory && directories.size < MOST_CHOICES) directories.add(session.directory)
      for (const pair of Object.entries(session.labels)) if (labels.size < MOST_CHOICES) labels.add(pair.join('='))
    }
    cursor = page.cursor
  } while (cursor !== undefined && !query.has('latest') && !signal.aborted)
  return { agents: [...agents].sort(), directories: [...directories], labels: [...labels] }
}
