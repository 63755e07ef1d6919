import { readdir } from 'node:fs/promises'
import { basename, join } from 'node:path'
import pLimit from 'p-limit'
import { FILES_AT_ONCE } from '../../logfiles/catalog.ts'
import { idOfFolder, logsAmong, sessionFolder } from '../../logfiles/layout.ts'
import { scanLog } from '../../logfiles/scanned.ts'
import {
  ASIDE_FOLDER,
  isSidecar,
  metadataFile,
  readMetadata,
  readSummary,
  SUMMARY_FILE,
  writeAside,
} from '../../logfiles/sidecars.ts'
import { quote } from '../../model/errors.ts'
import type { SessionHeader } from '../../model/types.ts'
import type { Rewrite } from '../../store/rewrite.ts'
import type { AsideFiles, Scanned, StructureFault, Upkeep } from '../../store/upkeep.ts'
import type { Bytes } from '../../system/files.ts'
import { compactLog, removeOldDrafts } from './compact-log.ts'

import { filesIn, isSameFolder, sessionBytes, unreadFiles } from './folder-files.ts'
import { backUp } from './jsonl-backup.ts'
import { REWRITE_FILE } from './pending-rewrite.ts'
import { reheaderLog } from './reheader.ts'
import { jsonlRepair } from './repair/jsonl-repair.ts'
import { rewriteSession, settleRewrite } from './rewrite-session.ts'

import type { Root } from './root.ts'

export class JsonlUpkeep implements Upkeep {
  readonly traits = { hasOtherWriters: true, isReadByDsh: true }
  readonly aside: AsideFiles
  readonly repair: Upkeep['repair']
  readonly #root: Root

  constructor(root: Root) {
    this.#root = root
    this.repair = jsonlRepair(root)
    const besideLogs = async () =>
      pLimit(FILES_AT_ONCE).map(await root.catalog.folders(), (folder) => filesIn(join(folder, ASIDE_FOLDER)))
    this.aside = {
      files: async () => [...(await besideLogs()).flat(), ...(await root.aside.files())],
      filesOf: async (id) => [...(await unreadFiles(root.catalog, id)), ...(await root.aside.filesOf(id))],
      strays: (ids) => root.aside.strays(ids),
      // Files beside a log have moved with its folder.
      move: (from, to) => root.aside.move(from, to),
    }
  }

  sizes(ids: readonly string[]): Promise<number[]> {
    return pLimit(FILES_AT_ONCE).map(ids, async (id) => {
      const entry = await this.#root.catalog.find(id)
      return entry ? sessionBytes(entry.folder) : 0
    })
  }

  async totalSize(): Promise<number> {
    return (await pLimit(FILES_AT_ONCE).map(await this.#root.catalog.folders(), sessionBytes)).reduce(
      (sum, size) => sum + size,
      0,
    )
  }

  async *scan(id: string): AsyncGenerator<Scanned> {
    const { path } = await this.#root.entry(id)
    yield* this.#root.openLogs.read(path, (file) => scanLog(file.source, path))
  }

  async check(): Promise<StructureFault[]> {
    const { catalog, path: root } = this.#root
    const faults: StructureFault[] = []
    const ids = new Set<string>()
    const entries = await catalog.entries()
    for (const { line, folder } of entries) {
      if (!line) continue
      const report = (reason: string) => faults.push({ session: line.id, reason })
      const proper = sessionFolder(root, line)
      if (ids.has(line.id)) report(`${quote(folder)} is a second copy, which is not read. Move it out of the store`)
      else if (!(await isSameFolder(folder, proper)))
        report(`dsh will refuse the folder ${quote(folder)}. Move it to ${quote(proper)}`)
      if ((await readSummary(folder)) === null) report(`${quote(join(folder, SUMMARY_FILE))} does not read. Remove it`)
      if ((await readMetadata(folder, line)) === null) {
        report(
          `its labels, in ${quote(join(folder, metadataFile(line)))}, do not read. Give them again with "turnkeep label"`,
        )
      }
      ids.add(line.id)
    }
    if (new Set(entries.flatMap(({ logs }) => logs.map((log) => log.compression))).size > 1) {
      faults.push({ reason: 'the store mixes plain and zstd logs, which dsh refuses. Export it to a new folder' })
    }
    return faults
  }

  async setAside(id: string, name: string, bytes: Bytes): Promise<string> {
    const entry = await this.#root.catalog.find(id)
    return entry ? writeAside(entry.folder, name, bytes) : this.#root.aside.keep(id, name, bytes)
  }

  async reheader(changes: readonly { id: string; header: SessionHeader }[]): Promise<void> {
    const root = this.#root
    for (const { id, header } of changes)
      await root.turns.atFolders([id, header.id], async () => {
        await settleRewrite(root, id)
        await reheaderLog(root, id, header)
      })
  }

  async rewrite(changes: readonly Rewrite[]): Promise<void> {
    const root = this.#root
    for (const change of changes) await root.turns.atFolders([change.header.id], () => rewriteSession(root, change))
  }

  /** Only a rewrite that was killed leaves anything, in the files beside its log. */
  async wipe(): Promise<void> {
    const root = this.#root
    for (const { id, names } of await root.catalog.sessions()) {
      if (id !== undefined && names.includes(REWRITE_FILE))
        await root.turns.atFolders([id], () => settleRewrite(root, id))
    }
  }

  async compact(progress?: (done: number, total: number) => void): Promise<void> {
    const { catalog } = this.#root
    await pLimit(FILES_AT_ONCE).map(await catalog.folders(), removeOldDrafts)
    const entries = await catalog.sessions()
    for (const [index, entry] of entries.entries()) {
      await compactLog(this.#root, entry)
      progress?.(index + 1, entries.length)
    }
  }

  /** What a crash left of a session that was being stored or removed. */
  async remnants(): Promise<string[]> {
    const found = await pLimit(FILES_AT_ONCE).map(await this.#root.catalog.folders(), async (folder) => {
      const names = await readdir(folder).catch(() => [])
      if (logsAmong(names).length > 0 || !names.some(isSidecar)) return []
      if (await this.#root.owner(idOfFolder(basename(folder)) ?? '')) return []
      return [`${quote(folder)} holds files of a session that is not stored. Remove it if you need none of them.`]
    })
    return found.flat()
  }

  backup(path: string): Promise<string> {
    return backUp(this.#root, path)
  }
}
