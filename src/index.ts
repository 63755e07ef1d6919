export { type ErrorCode, TurnkeepError } from './model/errors.ts'
export type {
  Damage,
  Json,
  JsonObject,
  NewHeader,
  SessionEvent,
  SessionHeader,
  SessionInfo,
  SessionList,
  SetAside,
  Summary,
  SurfaceOp,
  Unreadable,
} from './model/types.ts'
export { openStore, type StoreOptions } from './open.ts'
export { resumeSession, startSession } from './session/open-session.ts'
export type { Recovery, Session } from './session/session.ts'
export type { ContentBlock, Message, SessionEventMap, ToolCall } from './session/vocabulary.ts'
export type { FollowOptions, ForkOptions, ListOptions, ReadOptions, Store } from './store/store.ts'
export type { Writer } from './store/writer.ts'
