import { setImmediate as nextTurn } from 'node:timers/promises'
import { expandRun } from '../../codec/run.ts'
import { corrupt, sessionNotFound } from '../../model/failures.ts'
import type { SessionEvent } from '../../model/types.ts'
import type { Range } from '../../store/backend.ts'
import { HoleError, holeAt, type LogSpan, OWN_LOG, spansOf } from './chain.ts'
import type { Engine, SessionRow } from './engine.ts'
import { pagesOf } from './pages.ts'
import { linksAhead } from './read-ahead.ts'
import { isWithin, requireInfo } from './records.ts'
import { StringLoader } from './string-loader.ts'

/** `known` is the session's row, if the caller has just found it. */
export async function* readSession(
  engine: Engine,
  id: string,
  range: Range,
  known?: SessionRow,
): AsyncGenerator<SessionEvent[]> {
  const logs = known && known.baseEnd <= range.from ? ([known] as const) : await engine.find(id, range.from)
  if (!logs || !isWithin(logs[0], range.within)) throw sessionNotFound(id, engine.location)
  requireInfo(id, logs[0], engine.location)
  const strings = new StringLoader(engine)
  try {
    for (const span of spansOf(logs, range.from)) {
      yield* readSpan(
        engine,
        { ...span, from: Math.max(span.from, range.from), to: Math.min(span.to, range.to) },
        range.types,
        strings,
      )
    }
  } catch (error) {
    if (!(error instanceof HoleError)) throw error
    // Blocks also go missing when the session is deleted under its reader.
    if ((await engine.find(id, OWN_LOG))?.[0].log !== logs[0].log) throw sessionNotFound(id, engine.location)
    throw corrupt(id, engine.location, { seq: error.seq, reason: error.message }, error.cause)
  }
}

/** Pages of a span's events. The event loop gets a turn between them. */
export async function* readSpan(
  engine: Engine,
  span: LogSpan,
  types?: Range['types'],
  strings = new StringLoader(engine),
): AsyncGenerator<SessionEvent[]> {
  let from = span.from
  for (let doubted = -1; ; ) {
    const hole = yield* readUpToBadString(engine, { ...span, from }, types, strings)
    if (!hole) return
    // A rewrite may have replaced the block since it was fetched, and dropped the string. So it is fetched again.
    if (hole.seq === doubted) throw hole
    from = hole.seq
    doubted = hole.seq
  }
}

async function* readUpToBadString(
  engine: Engine,
  span: LogSpan,
  types: Range['types'],
  strings: StringLoader,
): AsyncGenerator<SessionEvent[], HoleError | undefined> {
  for await (const [links, from] of linksAhead(engine, span, types)) {
    let hasYielded = false
    for (const runs of pagesOf(links, { from, to: span.to, types })) {
      if (hasYielded) await nextTurn()
      hasYielded = true
      const events: SessionEvent[] = []
      const firstShared = runs.find((run) => run.references)
      if (firstShared) await strings.load(runs).catch((error) => Promise.reject(holeAt(firstShared.seq, error)))
      for (const run of runs) {
        try {
          expandRun(run.references ? strings.fill(run) : run, events, from, span.to)
        } catch (cause) {
          const hole = holeAt(Math.max(run.seq, from), cause)
          if (!(hole instanceof HoleError)) throw hole
          if (events.length > 0) yield events
          return hole
        }
      }
      if (events.length > 0) yield events
    }
  }
  return undefined
}
