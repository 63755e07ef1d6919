// Runs are found by shape alone, so the token deltas of any vocabulary form them.
import type { Json, JsonObject, SessionEvent } from '../model/types.ts'
import { endOf, expandRun, haveOneTemplate, MAX_RUN_EVENTS, type Run } from './run.ts'
import { Template } from './template.ts'

const MAX_RUN_TEXT = 1 << 17

/** Valid events with consecutive seqs, as runs. The runs share objects with the events. */
export function findRuns(events: readonly SessionEvent[]): Run[] {
  const finder = new RunFinder()
  for (const event of events) finder.addEvent(event)
  return finder.runs
}

/**
 * Like `findRuns`, for any values. `check` throws unless the event at an index is valid. It is spared the events that
 * are shown to be valid by being like the one before, which in a stream are most.
 */
export function checkAndFindRuns(events: readonly SessionEvent[], check: (index: number) => void): Run[] {
  const finder = new RunFinder()
  for (let index = 0; index < events.length; index++) {
    const event = events[index] as SessionEvent
    const template = finder.match(event)
    if (!template?.isPlain || !finder.isNext(event)) check(index)
    finder.add(event, template)
  }
  return finder.runs
}

/** The same events in as few runs as they allow. `runs` is not changed. */
export function mergeRuns(runs: readonly Run[]): Run[] {
  const finder = new RunFinder()
  for (const run of runs) finder.addRun(run)
  return finder.runs
}

class RunFinder {
  readonly runs: Run[] = []
  #last: Run | undefined
  #template: Template | undefined

  addEvent(event: SessionEvent): void {
    this.add(event, this.match(event))
  }

  /** The last run's template, if the event can join that run. */
  match(event: SessionEvent): Template | undefined {
    const last = this.#last
    if (!last || last.type !== event?.type || !hasRoom(last, 1, 0)) return undefined
    this.#template ??= new Template(last.body, last.slot)
    return this.#template.matches(event) ? this.#template : undefined
  }

  isNext({ seq, time }: SessionEvent): boolean {
    return seq === endOf(this.#last as Run) && Number.isSafeInteger(seq) && Number.isSafeInteger(time)
  }

  /** `template` is what `match` has just given for the event. */
  add(event: SessionEvent, template: Template | undefined): void {
    if (template) {
      extend(this.#last as Run, event.time, template)
      return
    }
    const { type, seq, time, ...body } = event
    this.#begin({ type, seq, times: [time], body: body as JsonObject, slot: 0, text: '', lengths: [] })
  }

  addRun(run: Run): void {
    const last = this.#last
    if (last && haveOneTemplate(last, run) && hasRoom(last, run.times.length, run.text.length)) {
      for (const time of run.times) last.times.push(time)
      for (const length of run.lengths) last.lengths.push(length)
      last.text += run.text
    } else if (last?.type === run.type && (last.slot === 0 || run.slot === 0) && !last.references && !run.references) {
      // Only comparing the events can show which string varies.
      for (const event of expandRun(run, [])) this.addEvent(event)
    } else {
      this.#begin({ ...run, times: run.times.slice(), lengths: run.lengths.slice() })
    }
  }

  #begin(run: Run): void {
    this.runs.push(run)
    this.#last = run
    this.#template = undefined
  }
}

function hasRoom(run: Run, events: number, text: number): boolean {
  return run.times.length + events <= MAX_RUN_EVENTS && run.text.length + text <= MAX_RUN_TEXT
}

/** Adds the event that `template` has just matched. */
function extend(run: Run, time: number, { slot, firstText, text }: Template): void {
  if (slot > run.slot) {
    // This is the first difference, so the events before it all had the same text.
    run.slot = slot
    run.body = withEmptySlot(run.body, slot)
    run.text = firstText.repeat(run.times.length)
    run.lengths = run.times.map(() => firstText.length)
  }
  run.times.push(time)
  if (slot === 0) return
  run.text += text
  run.lengths.push(text.length)
}

/** A copy of `body` with an empty string in the slot. */
function withEmptySlot(body: JsonObject, slot: number): JsonObject {
  let strings = 0
  function copy(value: Json): Json {
    if (typeof value === 'string') return ++strings === slot ? '' : value
    if (typeof value !== 'object' || value === null) return value
    if (Array.isArray(value)) return value.map(copy)
    const result = { ...value }
    for (const key of Object.keys(result)) if (strings < slot) result[key] = copy(result[key] as Json)
    return result
  }
  return copy(body) as JsonObject
}
