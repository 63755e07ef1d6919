import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import { hasCode } from '../model/errors.ts'
import { storageError } from '../model/failures.ts'
import { sameJson } from '../model/json.ts'
import type { OnProgress } from '../model/options.ts'
import type { Store } from '../store/store.ts'
import { AGENTS } from '../transfer/agents/agent-log.ts'
import type { Ledger } from '../transfer/agents/ledger.ts'
import type { Placed } from '../transfer/agents/place-log.ts'
import { Destination } from '../transfer/destination.ts'
import type { TransferResult } from '../transfer/results.ts'
import { agentJobs } from './agent-jobs.ts'
import type { Job, Search } from './job.ts'
import { noteCursor, reconcile } from './reconcile.ts'

/** Enough to read one log while others wait for their commits. */
const AT_ONCE = 6

/** What one run of `archive` found and did. */
export interface Archived {
  /** How many logs each home has. */
  homes: { agent: string; home: string; logs: number }[]
  /** One for each log that was new or had changed, and for each folder that could not be read. */
  results: TransferResult[]
  /** How many logs were not read, being as they were last time. */
  unchanged: number
  /** How many were left out, because their sessions were removed from the store. */
  removed: number
}

interface PassOptions {
  signal?: AbortSignal
  onProgress?: OnProgress
}

/** One look at every home. */
export class Pass {
  /** How long it took to learn what had changed. */
  lookMs = 0
  readonly #store: Store
  readonly #ledger: Ledger
  readonly #homes: ReadonlyMap<string, string>
  readonly #options: PassOptions
  readonly #archived: Archived = { homes: [], results: [], unchanged: 0, removed: 0 }
  readonly #bytes = { done: 0, total: 0 }
  /** A failure of the whole store. It starts no further job, and is thrown once those under way have ended. */
  #fatal: { error: unknown } | undefined

  constructor(store: Store, ledger: Ledger, homes: ReadonlyMap<string, string>, options: PassOptions) {
    this.#store = store
    this.#ledger = ledger
    this.#homes = homes
    this.#options = options
  }

  async run(): Promise<Archived> {
    const closers: (() => unknown)[] = []
    try {
      const started = performance.now()
      await reconcile(this.#store, await this.#ledger.catchUp())
      const jobs = (await this.#find((close) => closers.push(close))).filter((job) => this.#isDue(job))
      this.lookMs = performance.now() - started
      this.#bytes.total = jobs.reduce((sum, { bytes }) => sum + bytes, 0)
      await pLimit(AT_ONCE).map(Map.groupBy(jobs, ({ queue }) => queue).values(), async (queue) => {
        for (const job of queue) await this.#do(job).catch((error) => (this.#fatal ??= { error }))
      })
      if (this.#fatal) throw this.#fatal.error
      if (jobs.length > 0) await noteCursor(this.#store, this.#ledger)
      await this.#ledger.tidy()
      return this.#archived
    } finally {
      for (const close of closers) await close()
    }
  }

  async #find(defer: Search['defer']): Promise<Job[]> {
    this.#options.onProgress?.('Looking for sessions')
    const search: Search = { defer, onFailure: (source, error) => this.#fail(source, error) }
    const jobs: Job[][] = []
    for (const [label, home] of this.#homes) {
      const agent = AGENTS.find(({ files }) => files.label === label)
      const found = agent ? agentJobs(agent, home, search) : dshJobsIn(home, this.#store, search)
      jobs.push(await found.catch((error) => this.#fail(home, error) ?? []))
      this.#archived.homes.push({ agent: label, home, logs: jobs.at(-1)?.length ?? 0 })
    }
    return jobs.flat()
  }

  #isDue({ source, stamp, sides }: Job): boolean {
    const entry = this.#ledger.entries.get(source)
    // Even if its session was removed, a changed log is looked at. It may be another version's by now.
    if (entry?.stamp !== stamp || !sameJson(entry.sides, sides)) return true
    // A file that is empty or no log has no session, and must not be reported as kept.
    const [session] = entry.sessions
    if (session) this.#archived[this.#ledger.removed.has(session.id) ? 'removed' : 'unchanged']++
    return false
  }

  async #do(job: Job): Promise<void> {
    const { source, stamp, sides } = job
    const { signal, onProgress } = this.#options
    if (this.#fatal || signal?.aborted) return
    let counted = 0
    const count = (bytes: number) => {
      this.#bytes.done += Math.min(bytes, job.bytes) - counted
      counted = Math.min(bytes, job.bytes)
      onProgress?.(source, this.#bytes.done, this.#bytes.total)
    }
    const onRead = (bytes: number) => {
      signal?.throwIfAborted()
      count(bytes)
    }
    const before = this.#ledger.entries.get(source)
    // A pass may be long, and learns only here of what is removed meanwhile.
    for (const { id } of before?.sessions ?? []) {
      if (this.#ledger.removed.has(id)) continue
      if (!(await this.#store.stat(id).catch(() => true))) await this.#ledger.add({ removed: [id] })
    }
    const setting = { destination: new Destination(this.#store, false), before, onRead }
    const { bookmark, ...result } = await job
      .run({ ...setting, skip: (id) => this.#ledger.removed.has(id) })
      .catch(failure(source))
    count(job.bytes)
    if (result.error && (signal?.aborted || hasCode(result.error.cause, 'ENOENT'))) return
    if (result.outcome === 'skipped' && result.id !== undefined) return void this.#archived.removed++
    if (result.outcome !== 'skipped') this.#archived.results.push({ ...result, source })
    // Only a file that is no log will fail alike until it changes.
    if (result.error && !hasCode(result.error, 'UNSUPPORTED_FORMAT')) return
    const sessions = result.sessions.map(({ id, events }) => ({ id, events }))
    await this.#ledger.add({ entry: { source, stamp, sides, sessions, bookmark } })
  }

  #fail(source: string, error: unknown): undefined {
    this.#archived.results.push({ source, ...failure(source)(error) })
  }
}

function failure(source: string) {
  return (cause: unknown): Placed => {
    if (hasCode(cause, 'STORAGE_FULL', 'READ_ONLY', 'CLOSED')) throw cause
    return { outcome: 'failed', sessions: [], error: storageError(cause, source) }
  }
}

/** Most machines have no dsh, and need not load what reads its profiles. */
async function dshJobsIn(home: string, store: Store, search: Search): Promise<Job[]> {
  return existsSync(home) ? (await import('./dsh-jobs.ts')).dshJobs(home, store, search) : []
}
