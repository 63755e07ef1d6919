// A session's cwd is text from any platform, so these rules go by its spelling and never look at a disk. Pure.

export function isWindowsPath(path: string): boolean {
  return /^([a-z]:([\\/]|$)|\\\\)/i.test(path)
}

/** The first is empty for a path that starts at a root. */
function segmentsOf(path: string): string[] {
  return path.split(isWindowsPath(path) ? /[\\/]/ : '/').filter((segment, index) => segment !== '' || index === 0)
}

/** The segments of `cwd` below `folder`: none if they are the same, undefined if it lies elsewhere. */
export function segmentsBelow(folder: string, cwd: string | undefined): string[] | undefined {
  if (!cwd || isWindowsPath(folder) !== isWindowsPath(cwd)) return undefined
  const key = (segment = '') => (isWindowsPath(folder) ? segment.toLowerCase() : segment).normalize()
  const [outer, inner] = [segmentsOf(folder), segmentsOf(cwd)]
  const isBelow = outer.length <= inner.length && outer.every((segment, index) => key(segment) === key(inner[index]))
  return isBelow ? inner.slice(outer.length) : undefined
}

/** Where `cwd` is once `from` has moved to `to`. Undefined if the move leaves it alone. */
export function movedCwd(cwd: string | undefined, from: string, to: string): string | undefined {
  const below = segmentsBelow(from, cwd)
  // After a move into its own subfolder, a second run must not move the same sessions again.
  if (!below || (segmentsBelow(from, to)?.length && segmentsBelow(to, cwd))) return undefined
  const separator = isWindowsPath(to) && !/^[a-z]:\//i.test(to) ? '\\' : '/'
  const base = to.replace(isWindowsPath(to) ? /[\\/]+$/ : /\/+$/, '')
  const path = [base, ...below].join(separator)
  const moved = /^([a-z]:)?$/i.test(path) ? path + separator : path
  return moved === cwd ? undefined : moved
}
