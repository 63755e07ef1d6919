import { Context } from '@deepseek-ai/cordis'
import { SessionStore } from '@deepseek-ai/dsh-session'
import { JsonlSessionPersistence } from '@deepseek-ai/dsh-session-persistence-jsonl'

/** dsh's own JSONL store on `root`, with only the session service beside it: no model, no telemetry, no network. */
export async function openDshStore(root: string, options: { compression?: 'zstd' | 'none' } = {}) {
  const context = new Context()
  const sessions = await context.plugin(SessionStore)
  const store = await context.plugin(JsonlSessionPersistence, { root, compression: 'zstd', ...options })
  const close = async () => {
    await store.dispose()
    await sessions.dispose()
  }
  return { context, persistence: context.sessionPersistence, close, [Symbol.asyncDispose]: close }
}
