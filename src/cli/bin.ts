#!/usr/bin/env node
// This file must load on any Node, so all else is imported after the check.
import { nodeVersionProblem } from '../model/node-version.ts'

/** Node 22 calls node:sqlite experimental, which a user of the CLI can do nothing about. */
function hideSqliteWarning(): void {
  const listeners = process.listeners('warning')
  process.removeAllListeners('warning').on('warning', (warning) => {
    if (warning.name === 'ExperimentalWarning' && warning.message.includes('SQLite')) return
    for (const listener of listeners) listener(warning)
  })
}

const problem = nodeVersionProblem(process.versions.node)
if (problem) {
  console.error(problem)
  process.exitCode = 1
} else {
  hideSqliteWarning()
  void import('./main.ts').then(({ main }) => main(process.argv.slice(2)))
}
