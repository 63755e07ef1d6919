import { execFileSync, spawnSync } from 'node:child_process'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { fetchNode } from '../../scripts/fetch-node.js'
import { scratch } from '../support/scratch.ts'

const versionOf = (node) => execFileSync(node, ['--version'], { encoding: 'utf8' })

afterEach(() => vi.unstubAllEnvs())

test.skipIf(spawnSync('micromamba', ['--version']).error)('with micromamba, Node comes from conda-forge', () => {
  const cache = scratch()
  const node = fetchNode('22.22.3', cache)
  expect(node).toBe(join(cache, 'node-22.22.3/bin/node'))
  expect(versionOf(node)).toBe('v22.22.3\n')
})

test('without micromamba, Node comes from npm, and only once', () => {
  const [cache, tools] = [scratch(), scratch()]
  for (const tool of ['node', 'npm', 'sh']) {
    symlinkSync(execFileSync('sh', ['-c', `command -v ${tool}`], { encoding: 'utf8' }).trim(), join(tools, tool))
  }
  vi.stubEnv('PATH', tools)
  const node = fetchNode('^24.15', cache)
  expect(node).toContain('node_modules')
  expect(versionOf(node)).toMatch(/^v24\./)
  vi.stubEnv('PATH', scratch())
  expect(fetchNode('^24.15', cache)).toBe(node)
})
