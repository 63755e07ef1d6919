// WAL needs memory that all processes share, which a disk that is shared between machines does not keep coherent.
import { statfsSync } from 'node:fs'

/** Linux's `statfs` types of NFS, SMB (three), 9p, FUSE (which virtiofs reports), Ceph and VirtualBox shares. */
const SHARED_FILE_SYSTEMS = new Set([
  0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x01021997, 0x65735546, 0x00c36400, 0x786f4256,
])

export const isLinuxShare = (fileSystemType: number) => SHARED_FILE_SYSTEMS.has(fileSystemType)

/** `\\server\share` or `\\?\UNC\server\share`. The real path of a mapped drive has that form too. */
export const isWindowsShare = (realPath: string) => /^\\\\(?![?.]\\(?!UNC\\))/i.test(realPath)

/** `mounts` is what `mount` prints on macOS, where each local disk has the flag `local`. */
export function isMacShare(realPath: string, mounts: string): boolean {
  const [innermost] = [...mounts.matchAll(/^.+? on (\/.*) \(([^()]*)\)$/gm)]
    .map(([, folder = '', flags = '']) => ({ folder: folder.replace(/\/?$/, '/'), flags: flags.split(', ') }))
    .filter(({ folder }) => realPath.startsWith(folder))
    .sort((a, b) => b.folder.length - a.folder.length)
  return innermost !== undefined && !innermost.flags.includes('local')
}

export function isOnShare(realPath: string): boolean {
  if (process.platform === 'win32') return isWindowsShare(realPath)
  const { type } = statfsSync(realPath)
  if (process.platform !== 'darwin') return isLinuxShare(type)
  const { execFileSync } = process.getBuiltinModule('node:child_process')
  // macOS numbers the kinds of file systems as it loads them, so only that of its own disk is known.
  return type !== statfsSync('/').type && isMacShare(realPath, execFileSync('/sbin/mount', { encoding: 'utf8' }))
}
