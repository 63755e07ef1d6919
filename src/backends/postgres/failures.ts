// What goes wrong between here and the server: whether to try again, and what to tell the user.
import pg from 'pg'
import { messageOf, TurnkeepError } from '../../model/errors.ts'
import { storageFull } from '../../model/failures.ts'

/** All that is kept of a driver's error. The original can refer to its client, and so to the password. */
export class ServerError extends Error {
  override readonly name = 'ServerError'
  /** An SQLSTATE if the server refused, else Node's code, if any. */
  readonly code: string | undefined
  readonly isRefusal: boolean

  constructor(error: unknown) {
    // A host with several addresses fails with one error for each, and no message of its own.
    super(messageOf(error instanceof AggregateError ? error.errors[0] : error))
    this.code = (error as { code?: string }).code
    this.isRefusal = error instanceof pg.DatabaseError
  }
}

/** Starting up, or out of connections. */
const BUSY = /^(57P03|53300)$/
/** A broken connection, a shutdown, a deadlock, or a transaction that was ended for standing idle. */
const INTERRUPTED = /^(08...|57P0[125]|40001|40P01|25P03)$/

/** A server that has never answered is not waited for: the URL is more likely to be wrong. */
export function isPassing(error: unknown, hasAnswered: boolean): boolean {
  if (!(error instanceof ServerError)) return false
  const code = error.code ?? ''
  return BUSY.test(code) || (hasAnswered && (!error.isRefusal || INTERRUPTED.test(code)))
}

export function explain(cause: unknown, location: string): unknown {
  if (!(cause instanceof ServerError)) return cause
  if (cause.code === '53100') return storageFull(location, cause)
  const code = cause.code === '25006' ? 'READ_ONLY' : 'STORAGE_FAILED'
  const message = `Could not use ${location}: ${cause.message}. ${adviceFor(cause)}`
  return new TurnkeepError(code, message, { location, cause })
}

function adviceFor({ code = '', message, isRefusal }: ServerError): string {
  if (code === '25006') return 'Connect to the primary server, with a role that may write.'
  if (code === '3D000') return 'Create the database, or correct its name in the URL.'
  if (code === '42501') return 'Grant the role its rights, or open the store once as the owner of its schema.'
  if (code === '55P03' || code === '57014') return 'Try again, or raise timeoutMs.'
  if (code.startsWith('28') || /password|authentication/i.test(message)) return 'Check the user and the password.'
  if (/SSL|TLS|certificate/.test(message)) return 'Check sslmode and sslrootcert in the URL.'
  if (isRefusal && !INTERRUPTED.test(code)) return 'Remove the cause and try again.'
  return 'Check that the server is running and can be reached, then try again; an append is safe to repeat.'
}
