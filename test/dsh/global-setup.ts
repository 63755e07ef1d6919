import { execFileSync } from 'node:child_process'
import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { installHost } from './real-host.ts'

const root = join(import.meta.dirname, '../..')

/** Installs the host, and packs the files as they are now, leaving the checkout alone. */
export default function setup({ provide }) {
  installHost()
  const folder = mkdtempSync(join(tmpdir(), 'turnkeep-dsh-'))
  for (const name of ['src', 'docs', 'package.json', 'tsconfig.json', 'cordis.patch.yml', 'LICENSE']) {
    cpSync(join(root, name), join(folder, name), { recursive: true })
  }
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction')
  const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: 'utf8', stdio: 'pipe' })
  run(join(root, 'node_modules/.bin/tsc'), '--noCheck')
  provide('tarball', join(folder, run('npm', 'pack', '--silent', '--ignore-scripts').trim()))
  provide('cli', join(folder, 'dist/cli/bin.js'))
  return () => rmSync(folder, { recursive: true, force: true })
}
