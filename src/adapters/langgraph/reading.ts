// A stored checkpoint, as LangGraph wants it back.
import {
  type Checkpoint,
  type CheckpointPendingWrite,
  type CheckpointTuple,
  type DeltaChannelHistory,
  maxChannelVersion,
  type SerializerProtocol,
  TASKS,
} from '@langchain/langgraph-checkpoint'
import type { Store } from '../../store/store.ts'
import type { CheckpointData, Stored, Write } from './events.ts'
import { reviveList } from './revive.ts'
import { deserialize, serializedOf } from './serialized.ts'
import type { Thread } from './thread.ts'

export const configOf = (threadId: string, ns: string, id: string) => ({
  configurable: { thread_id: threadId, checkpoint_ns: ns, checkpoint_id: id },
})

/** Reads from one thread, for the length of one call. */
export class ThreadReader {
  readonly #store: Store
  readonly #thread: Thread
  readonly #serde: SerializerProtocol
  readonly #isUsualSerde: boolean

  constructor(store: Store, thread: Thread, serde: SerializerProtocol, isUsualSerde: boolean) {
    this.#store = store
    this.#thread = thread
    this.#serde = serde
    this.#isUsualSerde = isUsualSerde
  }

  /** New objects at each call, since a graph may change what it is given. */
  async values(stored: readonly Stored[]): Promise<unknown[]> {
    const { values } = this.#thread
    await values.load(this.#store, stored)
    const revive = (value: Stored) => {
      const members = this.#isUsualSerde && value.type === undefined ? values.membersOfList(value) : undefined
      return members ? reviveList(this.#serde, values, members) : deserialize(this.#serde, serializedOf(values, value))
    }
    return Promise.all(stored.map(revive))
  }

  async tuple(threadId: string, { ns, id, parent, ...data }: CheckpointData): Promise<CheckpointTuple> {
    const [rest, metadata, ...values] = await this.values([
      data.rest,
      data.metadata,
      ...data.channels.map(({ value }) => value),
    ])
    const channelValues = Object.fromEntries(data.channels.map(({ name }, index) => [name, values[index]]))
    const checkpoint: Checkpoint = { ...(rest as Checkpoint), id, channel_values: channelValues }
    if (checkpoint.v < 4 && parent !== undefined) await this.#addSends(checkpoint, ns, parent)
    return {
      config: configOf(threadId, ns, id),
      checkpoint,
      metadata: metadata as CheckpointTuple['metadata'],
      pendingWrites: await this.#pending(this.#thread.index.sortedWrites(ns, id)),
      ...(parent !== undefined && { parentConfig: configOf(threadId, ns, parent) }),
    }
  }

  /** A delta channel's last snapshot among the checkpoint's ancestors, and the writes since, oldest first. */
  async deltaHistory(start: CheckpointData | undefined, channel: string): Promise<DeltaChannelHistory> {
    const { seed, writes: stored } = this.#thread.index.since(start, channel)
    const writes = await this.#pending(stored)
    return seed ? { writes, seed: (await this.values([seed]))[0] } : { writes }
  }

  async #pending(writes: readonly Write[]): Promise<CheckpointPendingWrite[]> {
    const values = await this.values(writes.map(({ value }) => value))
    return writes.map(({ task, channel }, index) => [task, channel, values[index]])
  }

  /** Before version 4, the sends that a checkpoint must run were kept as writes of its parent. */
  async #addSends(checkpoint: Checkpoint, ns: string, parent: string): Promise<void> {
    await this.#thread.readWholeIndex(this.#store)
    const sends = this.#thread.index.writes(ns, parent).filter(({ channel }) => channel === TASKS)
    const versions = Object.values(checkpoint.channel_versions)
    checkpoint.channel_values[TASKS] = await this.values(sends.map(({ value }) => value))
    checkpoint.channel_versions[TASKS] = versions.length > 0 ? maxChannelVersion(...versions) : 1
  }
}
