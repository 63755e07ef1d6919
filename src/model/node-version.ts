/** Says in one line why this version of Node will not do, if it will not. */
export function nodeVersionProblem(version: string): string | undefined {
  const [major = 0, minor = 0, patch = 0] = version.split('.').map(Number)
  // Earlier releases have no node:sqlite, or bundle a SQLite that can corrupt a file when its WAL is reset.
  const isNewEnough =
    major === 22 ? minor > 22 || (minor === 22 && patch >= 3) : major > 24 || (major === 24 && minor >= 15)
  return isNewEnough ? undefined : `turnkeep needs Node ^22.22.3 or >=24.15, and this is Node ${version}. Upgrade Node.`
}
