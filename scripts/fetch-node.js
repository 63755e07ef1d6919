// Plain JavaScript, because it runs on a Node that is too old for the rest.
import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import semver from 'semver'

const CACHE = fileURLToPath(new URL('../.cache', import.meta.url))
const isWindows = process.platform === 'win32'

/**
 * The path of a Node that satisfies `wanted`, such as '22.22.3' or '^24.15'. The first call fetches it into `cache`:
 * from conda-forge where micromamba exists, else from npm.
 */
export function fetchNode(wanted, cache = CACHE) {
  const range = semver.validRange(wanted)?.replace(/-0$/, '')
  if (!range) throw new Error(`"${wanted}" is not a version of Node. Write one such as 22.22.3 or ^24.15.`)
  const folder = join(cache, `node-${range.replace(/[^\d.]+/g, '-').replace(/^-/, '')}`)
  // Written last, so that a fetch that was interrupted starts again.
  const receipt = join(folder, 'fetched')
  const known = existsSync(receipt) && join(folder, readFileSync(receipt, 'utf8'))
  if (known && satisfies(known, range)) return known

  const hasMicromamba = !spawnSync('micromamba', ['--version']).error
  for (const install of hasMicromamba ? [fromCondaForge, fromNpm] : [fromNpm]) {
    rmSync(folder, { recursive: true, force: true })
    const program = install(range, folder)
    if (!satisfies(join(folder, program), range)) continue
    writeFileSync(receipt, program)
    return join(folder, program)
  }
  throw new Error(`Could not fetch Node ${wanted}. Install it yourself, and put it on PATH.`)
}

function satisfies(node, range) {
  return semver.satisfies(spawnSync(node, ['--version'], { encoding: 'utf8' }).stdout?.trim(), range)
}

function fromCondaForge(range, folder) {
  console.error(`Fetching Node ${range} from conda-forge into ${folder}`)
  const spec = `nodejs${semver.valid(range) ? '==' : ''}${range.replace(' ', ',')}`
  const args = ['create', '--yes', '--quiet', '--prefix', folder, '--override-channels', '-c', 'conda-forge', spec]
  spawnSync('micromamba', args, { stdio: ['ignore', 2, 2] })
  return isWindows ? 'node.exe' : 'bin/node'
}

function fromNpm(range, folder) {
  console.error(`Fetching Node ${range} from npm into ${folder}`)
  mkdirSync(folder, { recursive: true })
  // The package's install script is what picks the build for this platform.
  const manifest = { private: true, dependencies: { node: range }, allowScripts: { node: true } }
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest))
  const command = 'npm install --prefix . --ignore-scripts=false --no-audit --no-fund --loglevel=error'
  spawnSync(command, { cwd: folder, shell: true, stdio: ['ignore', 2, 2] })
  return `node_modules/node/bin/node${isWindows ? '.exe' : ''}`
}
