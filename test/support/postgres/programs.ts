// Finds or fetches the programs. Only programs: no test uses a server that it did not start.
import { spawnSync } from 'node:child_process'
import { existsSync, globSync, realpathSync, rmSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'

const fetched = join(import.meta.dirname, '../../../.cache/postgresql')
const onPath = (process.env.PATH ?? '').split(delimiter)

/** Neither program runs as root, so root starts them as nobody. */
export const account = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : {}

const runs = (program) =>
  existsSync(program) && spawnSync(program, ['--version'], { ...account, cwd: '/' }).status === 0

/** The folder of `postgres` and `initdb`: an installed one, else one from conda-forge. */
export function findPostgres() {
  const find = () =>
    [join(fetched, 'bin'), ...globSync('/usr/lib/postgresql/*/bin').sort().reverse(), ...onPath]
      .map((folder) => join(folder, 'postgres'))
      .find(runs)
  const program = find() ?? (fetchPostgres() ? find() : undefined)
  return program && dirname(realpathSync(program))
}

export function fetchPostgres() {
  if (spawnSync('micromamba', ['--version']).error) return false
  console.error(`Fetching PostgreSQL from conda-forge into ${fetched}`)
  rmSync(fetched, { recursive: true, force: true })
  const args = [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    fetched,
    '--override-channels',
    '-c',
    'conda-forge',
    'postgresql',
  ]
  return spawnSync('micromamba', args, { stdio: ['ignore', 2, 2] }).status === 0
}

export function findPgBouncer() {
  return [...onPath, '/usr/sbin'].map((folder) => join(folder, 'pgbouncer')).find(runs)
}
