import { rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { type Bytes, makeFolder, replaceFile } from './files.ts'
import { idDigest } from './id-digest.ts'

/** Set-aside bytes of a database's sessions, as plain files in a folder for each. */
export class AsideFolder {
  readonly #root: string

  constructor(root: string) {
    this.#root = root
  }

  async keep(id: string, name: string, bytes: Bytes): Promise<string> {
    const folder = join(this.#root, idDigest(id))
    const path = join(folder, basename(name))
    await makeFolder(folder)
    await replaceFile(path, bytes)
    return path
  }

  forget(id: string): Promise<void> {
    return rm(join(this.#root, idDigest(id)), { recursive: true, force: true })
  }
}
