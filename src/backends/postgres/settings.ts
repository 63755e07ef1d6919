// A postgres:// URL, taken apart. No message repeats any of it: a typing slip can put the password anywhere.
import { readFileSync } from 'node:fs'
import type { ConnectionOptions } from 'node:tls'
import type { ClientConfig } from 'pg'
import { invalid, isCount } from '../../model/validate.ts'
import type { BackendOptions } from '../shared/options.ts'

export interface PostgresOptions extends BackendOptions {
  schema?: string
  leaseMs?: number
}

export interface Settings extends Required<PostgresOptions> {
  /** The URL without its password. */
  location: string
  /** The same for every URL of this store that names the server in the same way. */
  identity: string
  client: ClientConfig
  /** Whether a server that offers no TLS will do. */
  allowsPlain: boolean
}

/** The longest that Node's timers and PostgreSQL's timeouts can be. */
const LONGEST_MS = 2 ** 31 - 1
const PARAMETERS = `schema lease_ms host port user password dbname application_name options connect_timeout
  sslmode sslrootcert sslcert sslkey sslpassword channel_binding`.split(/\s+/)
const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full']

// `URL` refuses a user without a host, as in a socket's URL, and takes part of a password with a slash for a path.
const SHAPE =
  /^(postgres(?:ql)?):\/\/(?:([^:/?#]*)(?::([^/?#]*))?@)?(\[[\da-f:.]+\]|[^:/?#@\s]*)(?::(\d{1,5}))?(?:\/([^?#@]*))?(?:\?([^#@]*))?$/i

function malformed() {
  return invalid(
    'The PostgreSQL URL is malformed. Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any of / ? # @ & % inside a part.',
  )
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part)
  } catch {
    throw malformed()
  }
}

export function settingsOf(url: string, options: PostgresOptions): Settings {
  const [, scheme, user = '', password = '', host = '', port, database = '', search] = SHAPE.exec(url.trim()) ?? []
  if (!scheme || url.includes('%00')) throw malformed()
  // As for psql, a plus is a plus: a web form's reading would turn a password's into a space.
  const parameters = new URLSearchParams(search?.replaceAll('+', '%2B'))
  if ([...parameters.keys()].some((name) => !PARAMETERS.includes(name))) {
    throw invalid(`The PostgreSQL URL has an unknown parameter. It takes ${PARAMETERS.join(', ')}.`)
  }
  const given: Record<string, string | undefined> = Object.fromEntries(parameters)
  const { schema = given.schema ?? 'turnkeep', leaseMs = Number(given.lease_ms ?? 15_000) } = options
  if (typeof schema !== 'string' || !/^(?!pg_|\$user$)[^\p{C}]+$/u.test(schema) || Buffer.byteLength(schema) > 63) {
    throw invalid('The schema must be a name of 1 to 63 bytes that does not start with pg_.')
  }
  if (!isCount(leaseMs) || leaseMs < 100 || leaseMs > LONGEST_MS) {
    throw invalid(`The lease (leaseMs, or lease_ms in the URL) must be whole milliseconds from 100 to ${LONGEST_MS}.`)
  }
  const sslMode = given.sslmode ?? (process.env.PGSSLMODE || 'prefer')
  const client: ClientConfig = {
    host: given.host ?? decode(host).replace(/^\[(.*)\]$/, '$1'),
    port: numberOf('port', given.port ?? port, 65_535),
    user: given.user ?? decode(user),
    password: given.password ?? decode(password),
    database: given.dbname ?? decode(database),
    options: given.options,
    application_name: given.application_name,
    fallback_application_name: 'turnkeep',
    connectionTimeoutMillis: 1000 * (numberOf('connect_timeout', given.connect_timeout, 86_400) ?? 0),
    enableChannelBinding: given.channel_binding !== undefined && given.channel_binding !== 'disable',
    ssl: tlsOf(sslMode, given),
  }

  parameters.delete('password')
  parameters.delete('sslpassword')
  if (options.schema !== undefined) parameters.set('schema', schema)
  const server = `${user && `${user}@`}${host}${port ? `:${port}` : ''}`
  return {
    readOnly: options.readOnly,
    timeoutMs: Math.min(options.timeoutMs, LONGEST_MS),
    schema,
    leaseMs,
    client,
    location: `${scheme}://${server}/${database}${parameters.size > 0 ? `?${parameters}`.replaceAll('+', '%20') : ''}`,
    identity: JSON.stringify([client.host, client.port, client.database, schema]),
    allowsPlain: sslMode === 'prefer' || sslMode === 'allow',
  }
}

function numberOf(name: string, text: string | undefined, most: number): number | undefined {
  if (text === undefined) return undefined
  if (/^\d+$/.test(text) && Number(text) <= most) return Number(text)
  throw invalid(`The ${name} in the PostgreSQL URL must be a whole number up to ${most}.`)
}

/** The modes mean what they do to psql. The driver's own reading of a URL gives them other meanings. */
function tlsOf(mode: string, given: Record<string, string | undefined>): ConnectionOptions | false {
  if (!SSL_MODES.includes(mode)) throw invalid(`The sslmode must be one of ${SSL_MODES.join(', ')}.`)
  if (mode === 'disable') return false
  const pathOf = (name: string) => given[name] ?? (process.env[`PG${name.toUpperCase()}`] || undefined)
  const file = (name: string) => {
    const path = pathOf(name)
    try {
      return path === undefined ? undefined : readFileSync(path)
    } catch (error) {
      const source = name in given ? `${name} in the PostgreSQL URL` : `PG${name.toUpperCase()}`
      const { code } = error as NodeJS.ErrnoException
      throw invalid(`The file named by ${source} cannot be read (${code}). Check its path.`)
    }
  }
  const trustsSystem = pathOf('sslrootcert') === 'system'
  const ca = trustsSystem ? undefined : file('sslrootcert')
  const tls = { ca, cert: file('sslcert'), key: file('sslkey'), passphrase: given.sslpassword }
  if (mode === 'verify-full' || trustsSystem) return { ...tls, rejectUnauthorized: true }
  if (ca) return { ...tls, rejectUnauthorized: true, checkServerIdentity: () => undefined }
  if (mode === 'verify-ca') throw invalid('sslmode=verify-ca needs sslrootcert. For a public CA, use verify-full.')
  return { ...tls, rejectUnauthorized: false }
}
