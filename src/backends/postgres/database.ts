import { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { TurnkeepError } from '../../model/errors.ts'
import { explain, isPassing, ServerError } from './failures.ts'
import type { Settings } from './settings.ts'
import type { Query, Sql } from './sql.ts'

/** However short the wait for locks, an answer may take this long. */
const LEAST_ANSWER_MS = 1000
/** Lets the server's own timeout speak first, and lets a process that was stalled read what has come meanwhile. */
const GRACE_MS = 250
const LONGEST_PAUSE_MS = 500

export interface Attempts {
  /** In place of the store's timeout. */
  timeoutMs?: number
  /** Gives up at the first failure. */
  once?: boolean
  /** Called for each attempt that failed, and so may or may not have committed. */
  onDoubt?(): void
}

/** Connections to the server. Every setting lasts for one transaction, so a pooler may stand in between. */
export class Database implements Sql {
  readonly settings: Settings
  readonly #pool: pg.Pool
  readonly #sockets = new Set<Socket>()
  /** Those who wait for a connection. A pool that ends never answers them. */
  readonly #waiting = new Set<() => void>()
  #hasAnswered = false

  constructor(settings: Settings, connections: number) {
    this.settings = settings
    const types = new pg.TypeOverrides()
    types.setTypeParser(pg.types.builtins.INT8, Number)
    this.#pool = new pg.Pool({
      ...clientConfig(settings),
      types,
      pipeline: true,
      max: connections,
      allowExitOnIdle: true,
      stream: () => {
        const socket = new Socket().on('close', () => this.#sockets.delete(socket))
        this.#sockets.add(socket)
        return socket
      },
    })
    // A failure also reaches whichever statement it concerns. Without listeners it would end the process.
    this.#pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}))
  }

  /** BEGIN, the statement and COMMIT leave together, so a process that stalls holds no lock on the server. */
  query<Row>(text: string, values?: unknown[], attempts: Attempts = {}): Promise<Row[]> {
    return this.#retrying(attempts, async (query, client) => {
      const { stream } = client.connection
      stream.cork()
      const steps = [query(this.#begin(attempts, this.settings.leaseMs)), query<Row>(text, values), query('COMMIT')]
      stream.uncork()
      return (await Promise.all(steps))[1] as Row[]
    })
  }

  transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    return this.#retrying({}, async (query) => {
      await query(this.#begin({}, Infinity))
      const result = await work(query)
      // If `work` has swallowed a failure, COMMIT alone would roll back and report success.
      await query('SELECT; COMMIT')
      return result
    })
  }

  /** One attempt at a statement that commits by itself. It has no search path, and no timeout on the server. */
  bare<Row>(text: string, values?: unknown[], timeoutMs?: number): Promise<Row[]> {
    return this.#retrying({ timeoutMs, once: true }, (query) => query<Row>(text, values))
  }

  /** Call it once all that matters is done. What is still under way, such as a poll or a hint, is cut short. */
  async close(): Promise<void> {
    const ending = this.#pool.end()
    for (const turnAway of this.#waiting) turnAway()
    this.#waiting.clear()
    const timer = setTimeout(() => {
      for (const socket of this.#sockets) socket.destroy()
    }, GRACE_MS)
    await ending
    clearTimeout(timer)
  }

  #connect(): Promise<pg.PoolClient> {
    const { location } = this.settings
    return new Promise((resolve, reject) => {
      const turnAway = () => reject(new TurnkeepError('CLOSED', `${location} is closed. Open it again.`, { location }))
      if (this.#pool.ending) return turnAway()
      this.#waiting.add(turnAway)
      this.#pool.connect((error, client) => {
        if (!this.#waiting.delete(turnAway)) client?.release()
        else if (client) resolve(client)
        else reject(new ServerError(error))
      })
    })
  }

  #begin({ timeoutMs = this.settings.timeoutMs }: Attempts, idleMs: number): string {
    const answerMs = Math.max(timeoutMs, LEAST_ANSWER_MS)
    // A plan that a function kept from when a table was tiny would go on scanning all of it.
    // Any synchronous_commit but off is left alone, since it may be waiting for a standby.
    return `BEGIN ISOLATION LEVEL READ COMMITTED${this.settings.readOnly ? ' READ ONLY' : ''};
      SET LOCAL search_path = ${pg.escapeIdentifier(this.settings.schema)}, pg_temp;
      SET LOCAL statement_timeout = ${answerMs};
      SET LOCAL lock_timeout = ${Math.max(timeoutMs, 1)};
      SET LOCAL idle_in_transaction_session_timeout = ${Math.min(idleMs, answerMs)};
      SET LOCAL plan_cache_mode = force_custom_plan;
      SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`
  }

  async #retrying<T>(attempts: Attempts, work: (query: Query, client: pg.PoolClient) => Promise<T>): Promise<T> {
    const { timeoutMs = this.settings.timeoutMs } = attempts
    const deadline = performance.now() + timeoutMs
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#attempt(Math.max(timeoutMs, LEAST_ANSWER_MS), work)
      } catch (error) {
        attempts.onDoubt?.()
        // The second attempt is made however late, since a stall of this process may be what used up the time.
        const isOver = attempts.once || (attempt > 0 && performance.now() >= deadline)
        if (isOver || !isPassing(error, this.#hasAnswered)) throw explain(error, this.settings.location)
        await sleep(Math.min(10 * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2))
      }
    }
  }

  async #attempt<T>(answerMs: number, work: (query: Query, client: pg.PoolClient) => Promise<T>): Promise<T> {
    const client = await this.#connect()
    const { stream } = client.connection
    const query: Query = async (text, values) => {
      let timer = setTimeout(() => {
        timer = setTimeout(() => stream.destroy(new Error(`no answer came within ${answerMs} ms`)), GRACE_MS)
      }, answerMs)
      try {
        return (await client.query(text, values)).rows
      } catch (error) {
        throw new ServerError(error)
      } finally {
        clearTimeout(timer)
      }
    }
    try {
      const result = await work(query, client)
      this.#hasAnswered = true
      client.release()
      return result
    } catch (error) {
      // Ending the connection rolls back whatever is open on it.
      stream.destroy()
      client.release(true)
      throw error
    }
  }

  /** More connections to the same server, which never queue behind these. */
  beside(connections: number, settings = this.settings): Database {
    const database = new Database(settings, connections)
    database.#hasAnswered = this.#hasAnswered
    return database
  }
}

export function clientConfig({ client, timeoutMs }: Settings): pg.ClientConfig {
  return {
    ...client,
    connectionTimeoutMillis: client.connectionTimeoutMillis || Math.max(timeoutMs, LEAST_ANSWER_MS),
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  }
}
