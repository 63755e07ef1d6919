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
export type { FollowOptions, ForkOptions, ListOptions, ReadOptions, Store } from './store/store.ts'
export type { Writer } from './store/writer.ts'
