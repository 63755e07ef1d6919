import { execFile } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { scratch } from './support/scratch.ts'

const run = promisify(execFile)
const cwd = fileURLToPath(new URL('..', import.meta.url))

test('the demo kills an agent inside a tool, resumes it, deploys only once and cleans up', async () => {
  const TMPDIR = scratch()
  const { stdout } = await run(process.execPath, ['examples/demo.ts'], { cwd, env: { ...process.env, TMPDIR } })
  expect(stdout).toContain('killed with SIGKILL')
  expect(stdout).toContain('tool/result, step/end, turn/end')
  const labels = [...stdout.matchAll(/^ {2}(\w+)/gm)].map(([, label]) => label)
  expect(labels.join(' ')).toBe('user assistant call error user assistant call result assistant')
  expect(stdout).toMatch(/What is live: version 1\.4\.0\.\n$/)
  expect(readdirSync(TMPDIR)).toEqual([])
})

test('the examples compile against the built package, as does an event map that a user extends', async () => {
  const flags =
    '--ignoreConfig --noEmit --strict --skipLibCheck --allowImportingTsExtensions --module nodenext --types node'
  const files = ['examples/demo.ts', 'examples/doomed-process.ts', 'test/session/own-events.ts']
  const tsc = run(process.execPath, ['node_modules/typescript/bin/tsc', ...flags.split(' '), ...files], { cwd })
  const { stdout, code = 0 } = await tsc.catch((error) => error)
  expect({ stdout, code }).toEqual({ stdout: '', code: 0 })
})
