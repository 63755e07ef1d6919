import type { Context } from '@deepseek-ai/cordis'
import { messageOf, quote } from '../../../model/errors.ts'
import type { SessionEvent } from '../../../model/types.ts'
import { announce } from '../announce.ts'
import type { HostStore } from '../host-store.ts'
import type { HandleHost } from './contract.ts'
import { Handles } from './handles.ts'

/** Provides `ctx.sessionPersistence` to dsh 0.1.3 and later. */
export function provideHandles(ctx: Context, store: HostStore, host: HandleHost): void {
  const warn = (message: string) => {
    ctx.logger.warn('%s', message)
    announce(message)
  }
  const handles = new Handles(store, host, warn)
  // Cordis calls a service through a proxy, which has no private fields. So the state lives beside it.
  Object.assign(new host.api.SessionPersistence(ctx), {
    create: handles.create.bind(handles),
    open: handles.open.bind(handles),
    stat: handles.stat.bind(handles),
    list: handles.list.bind(handles),
    flush: handles.flush.bind(handles),
  })
  ctx.effect(() => () => handles.close(), 'turnkeep handles')
  ctx.on('session/event', ({ id }, event) => handles.route(id, event as SessionEvent))
  ctx.on('session/flush', ({ id }) => handles.writerOf(id)?.settle())
  ctx.on('session/disposed', ({ id }) => {
    const closing = handles.writerOf(id)?.close()
    closing?.catch((error) => warn(`The last events of session ${quote(id)} were not stored. ${messageOf(error)}`))
  })
}
