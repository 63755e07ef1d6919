import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import semver from 'semver'
import { expect, test } from 'vitest'
import { nodeVersionProblem } from '../../src/model/node-version.ts'
import { finished, startIsolated } from '../support/cli.ts'

const root = join(import.meta.dirname, '../..')
const launch = (args, env = {}) =>
  finished(startIsolated(process.execPath, [join(root, 'scripts/node.js'), ...args], { env }))

test('the launcher keeps a Node that is new enough', async () => {
  expect(await launch(['-p', 'process.execPath'])).toMatchObject({ code: 0, lines: [process.execPath], stderr: '' })
})

test('the launcher passes on a failure and a death by signal', async () => {
  expect((await launch(['-e', 'process.exit(3)'])).code).toBe(3)
  expect((await launch(['-e', "process.kill(process.pid, 'SIGKILL')"])).code).toBe(137)
})

test('the launcher refuses what is not a version', async () => {
  const { code, stderr } = await launch(['-v'], { TURNKEEP_NODE: 'newest' })
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^"newest" is not a version of Node.*\n$/)])
})

test.each(['20.20.2', '22.22.2', '22.22.3', '22.23.0', '23.11.0', '24.14.9', '24.15.0', '25.0.0'])(
  'the library and package.json agree on Node %s',
  (version) => {
    const { engines } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
    expect(nodeVersionProblem(version) === undefined).toBe(semver.satisfies(version, engines.node))
  },
)

test('the lockfile ties no package to a registry', () => {
  expect(readFileSync(join(root, 'package-lock.json'), 'utf8')).not.toContain('"resolved"')
})
