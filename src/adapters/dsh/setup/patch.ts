// turnkeep's entries in a cordis.patch.yml. All else in the file stays, comments included. Pure.
import { createRequire } from 'node:module'
import type { Node, YAMLMap, YAMLSeq } from 'yaml'
import { invalid } from '../../../model/validate.ts'
import type { Config } from '../config.ts'

export const PATCH_FILE = 'cordis.patch.yml'

const ROW = 'turnkeep'
const STOCK_ROW = 'session-persistence-jsonl'
const OTHER_STORE = /^@deepseek-ai\/dsh-session-persistence-/
const EXPRESSION = 'tag:yaml.org,2002:js'

// Loaded with the first patch: every command imports this file, few need it, and the parser is slow to load.
let yaml: typeof import('yaml')

export class Patch {
  readonly #path: string
  readonly #document
  readonly #entries: YAMLSeq

  constructor(text: string, path: string) {
    yaml ??= createRequire(import.meta.url)('yaml')
    this.#path = path
    this.#document = yaml.parseDocument<Node>(text, {
      customTags: [{ tag: EXPRESSION, resolve: (source: string) => source }],
    })
    const [error] = this.#document.errors
    if (error) throw this.#refusal(`is not valid YAML: ${error.message.split('\n')[0]?.replace(/:$/, '')}`)
    this.#document.contents ??= new yaml.YAMLSeq()
    if (!yaml.isSeq(this.#document.contents)) throw this.#refusal('must hold a list of patch entries')
    this.#entries = this.#document.contents
  }

  get isInstalled(): boolean {
    return this.#inserted().length > 0
  }

  /** The plugin's config as the file leaves it, if it sets one. A `location` stands in for the file's. */
  config(location?: string): Config | undefined {
    if (!yaml.isMap(this.#configured()?.get('config'))) return undefined
    return { location: location ?? this.setting('location'), logs: this.setting('logs') }
  }

  setting(key: keyof Config): string | undefined {
    return this.#text(this.#configured(), key)
  }

  /** A setting of stock dsh's store, if the file has it. */
  stock(key: 'root' | 'compression'): string | undefined {
    const entry = this.#targeting(STOCK_ROW).findLast((candidate) => candidate.has('config'))
    return this.#text(entry, key)
  }

  /** Keeps the entries of an earlier install, and sets only what `config` names. */
  install(config: Config): void {
    const rival = this.#rows().find(
      (row) => OTHER_STORE.test(String(row.get('name'))) && !isOff([row, ...this.#targeting(String(row.get('id')))]),
    )
    if (rival) {
      throw this.#refusal(
        `gives dsh another session store, ${rival.get('name')}, whose sessions turnkeep does not import. Export them from dsh, and remove that entry first`,
      )
    }
    const add = (entry: object) => this.#entries.add(this.#document.createNode(entry))
    if (this.#entries.items.length === 0) this.#entries.flow = false
    if (!isOff(this.#targeting(STOCK_ROW))) add({ id: STOCK_ROW, disabled: true })
    if (!this.isInstalled) add({ insert: [{ id: ROW, name: 'turnkeep/dsh' }] })
    const row = this.#configured() ?? this.#inserted()[0]
    for (const [key, value] of Object.entries(config)) {
      // A new node, since an old one would keep its `!!js`.
      if (value !== undefined) row?.setIn(['config', key], this.#document.createNode(value))
    }
  }

  uninstall(): void {
    const gone = new Set<unknown>(this.#targeting(ROW))
    const switchOff = this.#targeting(STOCK_ROW).findLast((entry) => entry.get('disabled') === true)
    if (this.isInstalled && switchOff?.delete('disabled') && switchOff.items.length === 1) gone.add(switchOff)
    for (const entry of this.#entries.items) {
      const rows = yaml.isMap(entry) && entry.get('insert')
      if (!yaml.isSeq(rows) || !rows.items.some(isOurs)) continue
      rows.items = rows.items.filter((row) => !isOurs(row))
      if (rows.items.length === 0) gone.add(entry)
    }
    const comments = [...gone].map((entry) => (entry as Node).commentBefore)
    this.#document.comment = [...comments, this.#document.comment].filter(Boolean).join('\n') || null
    this.#entries.items = this.#entries.items.filter((entry) => !gone.has(entry))
  }

  toString(): string {
    return this.#document.toString({ lineWidth: 0 })
  }

  /** The last config of a row replaces all earlier ones. */
  #configured(): YAMLMap | undefined {
    return [...this.#inserted(), ...this.#targeting(ROW)].findLast((row) => row.has('config'))
  }

  #targeting(id: string): YAMLMap[] {
    return this.#entries.items.filter(yaml.isMap).filter((entry) => entry.get('id') === id && !entry.has('insert'))
  }

  #inserted(): YAMLMap[] {
    return this.#rows().filter(isOurs)
  }

  /** Those that the file inserts. */
  #rows(): YAMLMap[] {
    const lists = this.#entries.items.filter(yaml.isMap).map((entry) => entry.get('insert'))
    return lists.filter(yaml.isSeq).flatMap((rows) => rows.items.filter(yaml.isMap))
  }

  /** Paths start at the home, so `dshHomePath('name')` is `name`. Only dsh can run any other expression. */
  #text(row: YAMLMap | undefined, key: string): string | undefined {
    const node = row?.getIn(['config', key], true) as Node | undefined
    if (node === undefined) return undefined
    const text = yaml.isScalar(node) && typeof node.value === 'string' ? node.value : undefined
    const value = node.tag === EXPRESSION ? /^dshHomePath\((['"])([^'"\\]+)\1\)$/.exec(text ?? '')?.[2] : text
    if (value !== undefined) return value
    const otherwise = key === 'location' ? ', or give --store' : ''
    throw this.#refusal(`computes ${key}, which only dsh can do. Write it there as plain text${otherwise}`)
  }

  #refusal(problem: string): Error {
    return invalid(`${this.#path} ${problem}. Nothing was changed.`, { location: this.#path })
  }
}

function isOurs(row: unknown): row is YAMLMap {
  return yaml.isMap(row) && row.get('id') === ROW
}

/** Of the entries for one row, the last that says so decides. */
function isOff(entries: YAMLMap[]): boolean {
  return entries.findLast((entry) => entry.has('disabled'))?.get('disabled') === true
}
