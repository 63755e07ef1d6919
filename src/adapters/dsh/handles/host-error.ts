import { TurnkeepError } from '../../../model/errors.ts'
import type { HandleApi } from './contract.ts'

/** dsh tells failures apart by class. Those that it has no class for pass as they are. */
function hostError(api: HandleApi, id: string, cause: unknown): unknown {
  if (!(cause instanceof TurnkeepError)) return cause
  switch (cause.code) {
    case 'SESSION_NOT_FOUND':
      return Object.assign(new api.SessionPersistenceNotFoundError(id), { cause })
    case 'SESSION_EXISTS':
      return Object.assign(new api.SessionAlreadyExistsError(id), { cause })
    case 'SESSION_OWNED':
      // Ours names the owner.
      return Object.assign(new api.SessionAlreadyOwnedError(id), { cause, message: cause.message })
    case 'OWNERSHIP_LOST':
      return Object.assign(new api.SessionOwnershipLostError(id), { cause })
    case 'CORRUPT':
      return new api.SessionPersistenceCorruptionError(cause.message, { cause })
    case 'UNSUPPORTED_FORMAT':
      return Object.assign(new api.SessionFormatUnsupportedError(cause.message), { cause })
    default:
      return cause
  }
}

export async function withHostErrors<T>(api: HandleApi, id: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work()
  } catch (cause) {
    throw hostError(api, id, cause)
  }
}
