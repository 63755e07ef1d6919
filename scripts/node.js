// Stands in for `node`: runs its arguments on this Node if turnkeep supports it, else on a fetched one.
// TURNKEEP_NODE asks for a version, as in `TURNKEEP_NODE=22.22.3 npm test`.
import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { constants } from 'node:os'
import { delimiter, dirname } from 'node:path'
import semver from 'semver'
import { fetchNode } from './fetch-node.js'

function chooseNode(wanted) {
  const { engines } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'))
  if (semver.satisfies(process.version, wanted || engines.node)) return process.execPath
  try {
    return fetchNode(wanted || '^24.15')
  } catch (error) {
    console.error(error.message)
    process.exit(1)
  }
}

const node = chooseNode(process.env.TURNKEEP_NODE)
process.env.PATH = dirname(node) + delimiter + process.env.PATH
const child = spawn(node, process.argv.slice(2), { stdio: 'inherit' })
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal))
child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]))
