// The page's one line to the server: its questions, and the feed that says when to ask them again.
import type { Answers } from './wire.ts'

const RETRY_MS = 500
const AHEAD_MS = 1000
/** The server's heartbeat comes several times in this time. */
const SILENCE_MS = 8000

export type Query = Record<string, string | number | boolean | string[] | undefined>
/** `refused` means that another viewer, with another token, now has the port. */
export type Status = 'open' | 'lost' | 'refused'
/** Without ids, anything may have changed. */
type OnChange = (ids?: string[]) => void

const token = new URLSearchParams(location.search).get('token') ?? ''
const changeListeners = new Set<OnChange>()
const ahead = new Map<string, ReturnType<typeof get>>()
let onStatus = (_: Status) => {}
let feed: EventSource | undefined
let timer: number | undefined

export function urlOf(path: string, query: Query = {}): string {
  const pairs = Object.entries({ ...query, token }).flatMap(([name, value]: [string, Query[string]]) =>
    value === undefined || value === false ? [] : [value].flat().map((each) => [name, String(each)]),
  )
  return `${path}?${new URLSearchParams(pairs)}`
}

function get(url: string, signal?: AbortSignal): Promise<{ status: number; text: string }> {
  return fetch(url, { signal })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch(() => ({ status: 0, text: '' }))
}

/** Starts what the page is about to ask. */
export function askAhead(path: keyof Answers, query: Query): void {
  const url = urlOf(`/api/${path}`, query)
  ahead.set(url, get(url))
  // If the page asks something else, this answer must not be taken for a later one.
  setTimeout(() => ahead.clear(), AHEAD_MS)
}

/** While the connection is lost it waits, and then asks again. It rejects only with the server's words, or on `signal`. */
export async function ask<Path extends keyof Answers>(
  path: Path,
  query?: Query,
  signal?: AbortSignal,
): Promise<Answers[Path]> {
  const url = urlOf(`/api/${path}`, query)
  const asked = ahead.get(url) ?? get(url, signal)
  ahead.delete(url)
  const { status, text } = await asked
  signal?.throwIfAborted()
  if (status === 200) return JSON.parse(text)
  if (status !== 0 && status !== 401) throw new Error(text)
  retry(status === 401 ? 'refused' : 'lost')
  await new Promise((resolve) => {
    const stop = onChanges(() => resolve(stop()))
  })
  return ask(path, query, signal)
}

/** Returns how to stop listening. */
export function onChanges(listener: OnChange): () => void {
  changeListeners.add(listener)
  return () => changeListeners.delete(listener)
}

export function connect(listener: (status: Status) => void): void {
  onStatus = listener
  // A browser keeps only a few connections to one server, so a tab in the background gives up its own.
  document.addEventListener('visibilitychange', () => (document.hidden ? hangUp() : open()))
  addEventListener('offline', open)
  if (!document.hidden) open()
}

function hangUp(): void {
  feed?.close()
  clearTimeout(timer)
}

function retry(status: Status): void {
  hangUp()
  onStatus(status)
  if (!document.hidden) timer = setTimeout(open, RETRY_MS)
}

function open(): void {
  hangUp()
  let isFirst = true
  timer = setTimeout(retry, SILENCE_MS, 'lost')
  feed = new EventSource(urlOf('/api/changes'))
  feed.onmessage = ({ data }) => {
    clearTimeout(timer)
    timer = setTimeout(retry, SILENCE_MS, 'lost')
    const ids: string[] | undefined = isFirst ? undefined : JSON.parse(data)
    if (isFirst) onStatus('open')
    isFirst = false
    if (ids?.length !== 0) for (const listener of changeListeners) listener(ids)
  }
  feed.onerror = async () => {
    hangUp()
    // An EventSource does not tell why it failed.
    const response = await fetch(urlOf('/api/details')).catch(() => undefined)
    retry(response?.status === 401 ? 'refused' : 'lost')
  }
}
