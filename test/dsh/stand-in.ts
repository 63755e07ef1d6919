// Stands in for the packages of dsh 0.1.3 and later, which cannot be installed beside 0.1.0. Cordis is the real one.
import { Context, Service } from '@deepseek-ai/cordis'
import { onTestFinished } from 'vitest'
import { pluginFor } from '../../src/adapters/dsh/plugin.ts'

export const VERSION = 4
const KNOWN = /^(turn\/|session\/|subagent\/|note$|assistant\/message$)/

const errorClass = (name) =>
  class extends Error {
    name = name
    constructor(...args) {
      super(args[0], typeof args[1] === 'object' ? args[1] : undefined)
      this.args = args
    }
  }

function jsonCopy(value) {
  return JSON.parse(
    JSON.stringify(value, (_, member) => {
      if (typeof member === 'number' && !Number.isFinite(member)) throw new TypeError('not JSON')
      return member
    }),
  )
}

export const api = {
  ...Object.fromEntries(
    [
      'SessionPersistenceNotFoundError',
      'SessionAlreadyExistsError',
      'SessionAlreadyOwnedError',
      'SessionOwnershipLostError',
      'SessionReadOnlyError',
      'SessionHandleClosedError',
      'SessionPersistenceCorruptionError',
      'SessionFormatUnsupportedError',
    ].map((name) => [name, errorClass(name)]),
  ),
  SessionPersistence: class extends Service {
    constructor(ctx) {
      super(ctx, 'sessionPersistence')
    }
  },
  materializeCreateHeader: jsonCopy,
  materializeAppendBatch: jsonCopy,
  assertVersion({ version }) {
    if (version !== VERSION) throw new api.SessionFormatUnsupportedError(`format ${version}`)
  },
  assertContiguous(_id, events, nextSeq) {
    if (events.some(({ seq }, index) => seq !== nextSeq + index)) throw new Error('seq mismatch')
  },
  validateStoredEvents(_header, events) {
    const unknown = events.find(({ type, ignorable }) => !KNOWN.test(type) && !ignorable)
    if (unknown) throw new api.SessionFormatUnsupportedError(`unknown ${unknown.type}`)
    return events
  },
}

function currentHeader({ type, seedLength, ...header }) {
  if (type !== 'session' || header.delegationDepth === undefined) throw new Error('not a header line')
  return { ...header, version: VERSION, isSeeded: header.isSeeded ?? seedLength !== undefined }
}

/** Like dsh's, its upgrade drops chunks, renumbers, and records the children; without them it reads only headers. */
function catalog(children) {
  return {
    readHeader: (line) => ({ status: 'migration-required', header: currentHeader(line) }),
    createRestore(line) {
      if (!children) throw new Error('needs the children')
      const rows = []
      return {
        decodeRow(row) {
          if (row.type === 'retired') throw new (errorClass('SessionFormatUnsupportedMigrationError'))('retired event')
          if (row.type !== 'assistant/chunk') rows.push(row)
        },
        finish: () => ({
          header: currentHeader(line),
          inheritedEventCount: rows.filter(({ seq }) => seq < line.seedLength).length,
          events: [...rows, ...children.map((data) => ({ type: 'subagent/catalog', time: 1, data }))].map(
            (event, seq) => ({ ...event, seq }),
          ),
        }),
      }
    },
  }
}

const catalogs = { sessionFormatCatalog: catalog(), createSessionFormatCatalogWithChildren: catalog }

/** A host with the plugin loaded, which is disposed when the test ends. */
export async function standInHost(config, host = {}) {
  const ctx = new Context()
  ctx.provide('sessions', {})
  const fiber = await ctx.plugin(
    pluginFor({ persistence: api, version: VERSION, loadCatalog: async () => catalogs, ...host }),
    config,
  )
  onTestFinished(() => fiber.dispose())
  return { ctx, service: ctx.sessionPersistence, dispose: () => fiber.dispose() }
}
