import { spawnSync } from 'node:child_process'
import { tmpdir } from 'node:os'
import { dirname } from 'node:path'
import { describe, expect, test } from 'vitest'
import { backends, pathOf } from '../support/backends.ts'
import { startChild } from '../support/child.ts'

const BYTES = 4 * 1024 * 1024

/** Runs a command that sees a small disk of its own at `folder`. Needs Linux's user namespaces. */
function withSmallDisk(folder) {
  return ['unshare', '-rm', 'sh', '-c', `mount -t tmpfs -o size=${BYTES} none "$0" && exec "$@"`, folder]
}

const [command, ...args] = withSmallDisk(tmpdir())
const canMount = spawnSync(command, [...args, 'true']).status === 0

const localBackends = backends.filter(({ leaseMs }) => !leaseMs)

async function runOnSmallDisk(script, backend) {
  const location = await backend.location()
  const disk = dirname(pathOf(location))
  return startChild(script, { location, options: backend.options, disk, bytes: BYTES }, withSmallDisk(disk)).rest()
}

describe.runIf(canMount)('a full disk', () => {
  test.each(localBackends)(
    'fails each flush of $name with STORAGE_FULL, and afterwards everything is stored once',
    async (backend) => {
      const said = await runOnSmallDisk('fill-disk', backend)
      expect(said).toEqual(['ENOSPC', ...Array(4).fill('STORAGE_FULL'), ['0', 1], ['0,1,2', '1,2']])
    },
  )

  test('that a packed store has filled leaves it readable, and it frees itself', async () => {
    expect(Object.assign({}, ...(await runOnSmallDisk('fill-store', localBackends[0])))).toEqual({
      oneMore: 'STORAGE_FULL',
      rmWhileOpen: 'done',
      isAllRead: true,
      rm: 'done',
      isPruned: true,
      compact: 'done',
      append: 'done',
    })
  })

  test('fails a seal with a warning, and the same writer seals those events later', async () => {
    const said = await runOnSmallDisk('fill-disk-under-seal', localBackends[0])
    expect(said).toEqual([
      { warning: 'STORAGE_FULL', read: [0, 1] },
      { read: [0, 1, 2], looseBlocks: 0 },
    ])
  })
})
