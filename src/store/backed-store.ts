import { EventEmitter, setMaxListeners } from 'node:events'
import { quote, TurnkeepError } from '../model/errors.ts'
import { corrupt, sessionExists, sessionNotFound, storageError } from '../model/failures.ts'
import { isObject } from '../model/json.ts'
import type { NewHeader, SessionEvent, SessionHeader, SessionInfo, SessionList } from '../model/types.ts'
import { checkId, checkOptions, completeHeader, invalid } from '../model/validate.ts'
import type { Backend, Claim } from './backend.ts'
import { follow } from './follow.ts'
import { checkSeq, cursorAfter, listQueryOf, rangeOf } from './queries.ts'
import type { FollowOptions, ForkOptions, ListOptions, ReadOptions, Store } from './store.ts'
import type { Upkeep } from './upkeep.ts'
import { QueuedWriter, type Writer, type WriterStart } from './writer.ts'

/** How a layer that knows the vocabulary takes part in opening a session. Both run before anything changes. */
export interface OpenRules {
  /** Throws to refuse the session. */
  admit?(header: SessionHeader): void
  /** Whether a hole starts a torn tail, given the types of the readable records beyond it. */
  isTornTail?(beyond: ReadonlySet<string>): boolean
}

/** The way from a user's `Store` to its backend, for turnkeep's own upper layers. */
export function backed(store: Store): BackedStore {
  if (store instanceof BackedStore) return store
  throw invalid('Expected a store. Pass the result of "await openStore(location)".')
}

/** The rules that all backends share. */
export class BackedStore implements Store {
  readonly location: string
  readonly readOnly: boolean
  readonly #backend: Backend
  readonly #writers = new Set<Writer>()
  readonly #beforeClose = new Set<() => Promise<void>>()
  readonly #calls = new Set<Promise<unknown>>()
  readonly #commits = new EventEmitter().setMaxListeners(0)
  readonly #ending = new AbortController()
  #closing: Promise<void> | undefined

  constructor(backend: Backend, readOnly: boolean) {
    this.#backend = backend
    this.location = backend.location
    this.readOnly = readOnly
    setMaxListeners(0, this.#ending.signal)
  }

  create(fields: NewHeader): Promise<Writer> {
    return this.change(async () => {
      const header = completeHeader(fields)
      return this.#writer(header.id, async (claim) => {
        if (await claim.exists()) throw sessionExists(header.id, this.location)
        return { header }
      })
    })
  }

  open(id: string): Promise<Writer> {
    return this.openWith(id, {})
  }

  openWith(id: string, rules: OpenRules): Promise<Writer> {
    return this.change(async () => {
      checkId(id)
      return this.#writer(id, async (claim) => {
        const loaded = await claim.load()
        if (!loaded) throw sessionNotFound(id, this.location)
        const { info, hole } = loaded
        rules.admit?.(info.header)
        if (hole && !(hole.beyond && (hole.beyond.size === 0 || rules.isTornTail?.(hole.beyond)))) {
          throw corrupt(id, this.location, hole)
        }
        return { header: info.header, stored: info, setAside: hole && (await claim.cut()) }
      })
    })
  }

  read(id: string, options: ReadOptions = {}): Promise<SessionEvent[]> {
    return this.use(async (backend) => {
      checkId(id)
      const pages: SessionEvent[][] = []
      for await (const page of backend.read(id, rangeOf(options))) pages.push(page)
      return joined(pages)
    })
  }

  pages(id: string, options: ReadOptions = {}): AsyncIterable<SessionEvent[]> {
    return this.stream((backend) => {
      checkId(id)
      return backend.read(id, rangeOf(options))
    })
  }

  async *follow(id: string, options: FollowOptions = {}): AsyncIterable<SessionEvent> {
    this.#checkOpen()
    checkId(id)
    checkOptions('follow', options, ['from', 'signal'])
    const { from = 0, signal = this.#ending.signal } = options
    checkSeq('from', from)
    if (!(signal instanceof AbortSignal)) throw invalid('The option signal must be an AbortSignal.')
    const watch = (wake: () => void) => {
      this.#commits.on(`commit ${id}`, wake)
      return () => void this.#commits.off(`commit ${id}`, wake)
    }
    try {
      yield* follow(id, from, { backend: this.#backend, watch, signal: AbortSignal.any([signal, this.#ending.signal]) })
    } catch (cause) {
      if (!this.#closing) throw storageError(cause, this.location)
    }
  }

  stat(id: string): Promise<SessionInfo | undefined> {
    return this.use(async (backend) => {
      checkId(id)
      return backend.stat(id)
    })
  }

  list(options: ListOptions = {}): Promise<SessionList> {
    return this.use(async (backend) => {
      const { limit, ...query } = listQueryOf(options)
      // One more than asked for tells whether another page follows.
      const { sessions, unreadable } = await backend.list({ ...query, limit: limit && limit + 1 })
      const list: SessionList = { sessions: sessions.slice(0, limit) }
      const last = list.sessions.at(-1)
      if (last && sessions.length > list.sessions.length) list.cursor = cursorAfter(last)
      if (unreadable.length > 0) list.unreadable = unreadable
      return list
    })
  }

  fork(id: string, options: ForkOptions): Promise<Writer> {
    return this.change(async (backend) => {
      checkId(id)
      if (!isObject(options as unknown)) throw invalid("fork needs the new session's id, such as { id: 'chat-2' }.")
      const { at: wanted, ...fields } = options
      const own = completeHeader(fields)
      if (wanted !== undefined) checkSeq('at', wanted)
      const parent = await backend.stat(id)
      if (!parent) throw sessionNotFound(id, this.location)
      const at = wanted ?? parent.eventCount
      if (parent.damage && (wanted === undefined || at > (parent.damage.seq ?? 0))) {
        throw corrupt(id, this.location, parent.damage)
      }
      if (at > parent.eventCount) {
        const message = `Session ${quote(id)} has ${parent.eventCount} events, so it cannot be forked at ${at}.`
        throw invalid(message, { session: id, seq: at })
      }
      const header = completeHeader({
        ...own,
        version: fields.version ?? parent.header.version,
        vocabulary: own.vocabulary ?? parent.header.vocabulary,
        cwd: own.cwd ?? parent.header.cwd,
        parentSession: own.parentSession ?? id,
      })
      return this.#writer(header.id, async (claim) => {
        if (await claim.exists()) throw sessionExists(header.id, this.location)
        let updatedAt = header.createdAt
        if (at > 0) for await (const [last] of backend.read(id, { from: at - 1, to: at })) updatedAt = last?.time ?? 0
        await claim.fork({ header, parent, at, updatedAt })
        return { header, stored: { eventCount: at, updatedAt } }
      })
    })
  }

  delete(id: string): Promise<void> {
    return this.owning(id, async (claim) => {
      if (!(await claim.remove())) throw sessionNotFound(id, this.location)
    })
  }

  close(): Promise<void> {
    this.#closing ??= this.#close()
    return this.#closing
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  /** Lets a layer that holds unwritten events store them before the writers close. Returns how to withdraw. */
  beforeClose(finish: () => Promise<void>): () => void {
    this.#checkOpen()
    this.#beforeClose.add(finish)
    return () => void this.#beforeClose.delete(finish)
  }

  /** Runs `work` on the backend. Closing waits for it, and what it throws gets a turnkeep code. */
  async use<T>(work: (backend: Backend) => Promise<T>): Promise<T> {
    this.#checkOpen()
    const call = work(this.#backend)
    this.#calls.add(call)
    try {
      return await call
    } catch (cause) {
      throw storageError(cause, this.location)
    } finally {
      this.#calls.delete(call)
    }
  }

  /** Like `use`, for work that writes. */
  change<T>(work: (backend: Backend) => Promise<T>): Promise<T> {
    return this.use(async (backend) => {
      if (!this.readOnly) return work(backend)
      const message = `${this.location} was opened read-only. Open it without readOnly to change it.`
      throw new TurnkeepError('READ_ONLY', message, { location: this.location })
    })
  }

  /** Like `change`, while owning `id`. */
  owning<T>(id: string, work: (claim: Claim, backend: Backend) => Promise<T>): Promise<T> {
    return this.change(async (backend) => {
      checkId(id)
      const claim = await backend.claim(id)
      try {
        return await work(claim, backend)
      } finally {
        await claim.release()
      }
    })
  }

  /** `Upkeep.reheader`, after which set-aside files follow their logs. A crash in between leaves them where they were. */
  reheader(changes: Parameters<Upkeep['reheader']>[0]): Promise<void> {
    return this.change(async ({ upkeep }) => {
      await upkeep.reheader(changes)
      for (const { id, header } of changes) if (header.id !== id) await upkeep.aside?.move(id, header.id)
    })
  }

  /** Like `use`, for each step of an iteration. Closing does not wait for a reader that has paused. */
  async *stream<T>(start: (backend: Backend) => AsyncIterable<T>): AsyncIterable<T> {
    const steps = await this.use(async (backend) => start(backend)[Symbol.asyncIterator]())
    try {
      for (let step = await this.use(() => steps.next()); !step.done; step = await this.use(() => steps.next())) {
        yield step.value
      }
    } finally {
      await steps.return?.()
    }
  }

  #checkOpen(): void {
    if (!this.#closing) return
    throw new TurnkeepError('CLOSED', `${this.location} is closed. Open it again.`, { location: this.location })
  }

  async #writer(
    id: string,
    prepare: (claim: Claim) => Promise<Pick<WriterStart, 'header' | 'stored' | 'setAside'>>,
  ): Promise<Writer> {
    const claim = await this.#backend.claim(id)
    try {
      const topic = `commit ${id}`
      const writer: Writer = new QueuedWriter({
        ...(await prepare(claim)),
        claim,
        location: this.location,
        onCommit: () => this.#commits.emit(topic),
        onClose: () => this.#writers.delete(writer),
      })
      this.#writers.add(writer)
      return writer
    } catch (error) {
      // The first failure is the one that explains.
      await claim.release().catch(() => {})
      throw error
    }
  }

  async #close(): Promise<void> {
    this.#ending.abort()
    const results = await Promise.allSettled([...this.#beforeClose].map((finish) => finish()))
    await Promise.allSettled(this.#calls)
    results.push(...(await Promise.allSettled([...this.#writers].map((writer) => writer.close()))))
    results.push(...(await Promise.allSettled([this.#backend.close()])))
    const failure = results.find((result) => result.status === 'rejected')
    if (failure) throw storageError(failure.reason, this.location)
  }
}

/** Far faster than `flat` or growing one array. A call takes only so many arguments. */
function joined<T>(pages: T[][]): T[] {
  let all: T[] = []
  for (let at = 0; at < pages.length; at += 10_000) all = all.concat(...pages.slice(at, at + 10_000))
  return all
}
