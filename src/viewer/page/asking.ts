import { useEffect, useMemo, useReducer, useRef, useState } from 'preact/hooks'
import { ask, onChanges, type Query } from './connection.ts'
import type { Answers } from './wire.ts'

/** Work that repeats rests so many times as long as it took, so that it cannot keep the server busy. */
const REST = 4

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms))

export const failureOf = (error: unknown) => (error as Error).message

/** Runs `work` at once, and once more afterwards for any number of calls that came meanwhile. It must not reject. */
export function coalesced(work: () => Promise<void>, restMs = 0): () => void {
  let [isRunning, isWanted] = [false, false]
  return async () => {
    isWanted = true
    if (isRunning) return
    isRunning = true
    while (isWanted) {
      isWanted = false
      const start = performance.now()
      await work()
      if (restMs > 0) await pause(Math.max(restMs, REST * (performance.now() - start)))
    }
    isRunning = false
  }
}

export interface Asked<T> {
  answer?: T
  failure?: string
}

interface AskOptions {
  /** Asks again when this session changes, or when any does. Without it, a question is answered once. */
  follows?: { id?: string; restMs: number }
  /** Asks again so often, for what the feed does not report. */
  everyMs?: number
}

/** The server's latest answer to a question. It asks nothing while `query` is undefined. */
export function useAnswer<Path extends keyof Answers>(
  path: Path,
  query: Query | undefined,
  { follows, everyMs }: AskOptions = {},
): Asked<Answers[Path]> {
  const key = JSON.stringify([path, query])
  const [asked, setAsked] = useState<Asked<Answers[Path]> & { key?: string }>({})
  const askAgain = useRef(() => {})
  useEffect(() => {
    if (!query) return
    // A browser keeps only a few connections, so a question that nobody waits for gives up its own.
    const leaving = new AbortController()
    const { signal } = leaving
    let isAnswered = false
    const run = coalesced(async () => {
      if (signal.aborted || (isAnswered && !follows)) return
      try {
        const answer = await ask(path, query, signal)
        isAnswered = true
        setAsked({ key, answer })
      } catch (error) {
        if (!signal.aborted) setAsked({ key, failure: failureOf(error) })
      }
    }, follows?.restMs)
    askAgain.current = run
    run()
    const stop = onChanges((ids) => {
      if (!ids || (follows && (follows.id === undefined || ids.includes(follows.id)))) run()
    })
    return () => {
      leaving.abort()
      stop()
    }
  }, [key])
  useEffect(() => {
    const timer = everyMs && setInterval(() => askAgain.current(), everyMs)
    return () => clearInterval(timer)
  }, [everyMs])
  return asked.key === key ? asked : {}
}

/** An object that keeps state of its own, and calls `render` when that changes. Another `key` makes another. */
export function useModel<Model extends { start(): () => void }>(
  key: string,
  make: (render: () => void) => Model,
): Model {
  const [, render] = useReducer<number, void>((count) => count + 1, 0)
  const model = useMemo(() => make(render), [key])
  useEffect(() => model.start(), [model])
  return model
}
