import { randomUUID } from 'node:crypto'
import { open, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import type { Upkeep } from '../../store/upkeep.ts'
import { FileLocks } from '../../system/file-locks.ts'
import { checkFree, makeFolder, moveFile, sizeOf, syncFolder } from '../../system/files.ts'
import type { Locks } from '../../system/locks.ts'
import { MemoryLocks } from '../../system/memory-locks.ts'
import { type Remote, remote } from '../../system/thread.ts'
import { AsideFolder } from '../shared/aside-folder.ts'
import type { BackendOptions } from '../shared/options.ts'
import { MEMORY } from './connection.ts'
import { FileLink } from './file-link.ts'
import type { fileUpkeep } from './file-upkeep.ts'
import type { Layout } from './layout.ts'
import { settlePath } from './settle-path.ts'

/** A SQLite file in the helper, so that the host can drop none of its locks, and never stalls on a lock or an fsync. */
export class SqliteFile {
  /** The real path, so that every way to name the file leads to the same locks. */
  readonly path: string
  readonly locks: Locks
  readonly aside: AsideFolder
  /** The name of the layout that the file has. */
  readonly layout: string
  readonly #link: FileLink

  /** An empty or missing file gets the first of `layouts`. */
  static async open(path: string, layouts: readonly Layout[], options: BackendOptions): Promise<SqliteFile> {
    const { readOnly, timeoutMs } = options
    const realPath = path === MEMORY ? path : await settlePath(resolve(path), readOnly)
    const link = new FileLink({ path: realPath, layouts, readOnly, timeoutMs })
    await link.connect()
    const file = new SqliteFile(link)
    if (!readOnly && file.locks instanceof FileLocks) await file.locks.sweep()
    return file
  }

  private constructor(link: FileLink) {
    const { path } = link
    this.#link = link
    this.path = path
    this.layout = link.layout
    this.locks = path === MEMORY ? new MemoryLocks() : new FileLocks(`${path}-locks`, path)
    this.aside = new AsideFolder(this.sidecar('aside') ?? join(tmpdir(), `turnkeep-aside-${randomUUID()}`))
  }

  /** The methods that the layout's module offers, beside those that every file has. */
  methods<Api>(): Remote<Api & ReturnType<typeof fileUpkeep>> {
    return remote((method, args) => this.#link.call(method, args))
  }

  /** The part of upkeep that does not depend on the layout. */
  upkeep(): Pick<Upkeep, 'totalSize' | 'setAside' | 'aside' | 'backup'> {
    return {
      totalSize: async () => (await sizeOf(this.path)) + (await sizeOf(`${this.path}-wal`)),
      setAside: (id, name, bytes) => this.aside.keep(id, name, bytes),
      aside: this.aside,
      backup: (path) => this.#backup(resolve(path)),
    }
  }

  close(): Promise<void> {
    return this.#link.close()
  }

  /** Where a file or folder of this name belongs, beside the store. Undefined in memory. */
  sidecar(name: string): string | undefined {
    return this.path === MEMORY ? undefined : `${this.path}-${name}`
  }

  async #backup(path: string): Promise<string> {
    // SQLite would apply a journal that it finds beside the copy.
    for (const suffix of ['', '-wal', '-journal', '-aside']) await checkFree(path + suffix)
    await makeFolder(dirname(path))
    const draft = `${path}.${randomUUID().slice(0, 8)}.tmp`
    try {
      await writeFile(draft, '', { flag: 'wx', mode: 0o600 })
      await this.methods().copyInto(draft)
      const copy = await open(draft, 'r+')
      await copy.sync().finally(() => copy.close())
      // A rename would replace a file that has appeared meanwhile, and not every disk has hard links.
      await writeFile(path, '', { flag: 'wx', mode: 0o600 })
      await moveFile(draft, path)
    } finally {
      await rm(draft, { force: true })
    }
    await syncFolder(dirname(path))
    await this.aside.copyTo(`${path}-aside`)
    return path
  }
}
