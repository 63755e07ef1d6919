import { idDigest } from '../../backends/shared/id-digest.ts'
import { messageOf } from '../../model/errors.ts'
import type { SessionInfo } from '../../model/types.ts'
import type { Store } from '../../store/store.ts'
import { announce } from './announce.ts'
import type { Settings } from './config.ts'
import { isForDsh } from './headers.ts'
import { openWithLogs } from './open-with-logs.ts'

/** The store behind either contract. It answers only after stock dsh's logs are in it. */
export class HostStore {
  /** Tells this store from any other, and holds no password. */
  readonly name: string
  readonly #settings: Settings
  #opening: Promise<Store> | undefined
  #isClosed = false

  constructor(settings: Settings) {
    this.name = idDigest(settings.location)
    this.#settings = settings
    this.ready().catch((error) => announce(messageOf(error)))
  }

  /** After a failure, the next call tries again. */
  ready(): Promise<Store> {
    this.#opening ??= openWithLogs(this.#settings, announce).catch((error) => {
      if (!this.#isClosed) this.#opening = undefined
      throw error
    })
    return this.#opening
  }

  /** dsh's sessions. A damaged one is among them, as long as its header reads. */
  async list(signal?: AbortSignal): Promise<SessionInfo[]> {
    signal?.throwIfAborted()
    const { sessions } = await (await this.ready()).list()
    signal?.throwIfAborted()
    return sessions.filter(({ header }) => isForDsh(header))
  }

  async close(): Promise<void> {
    this.#isClosed = true
    const store = await this.#opening?.catch(() => undefined)
    await store?.close()
  }
}
