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

describe.runIf(canMount).each(backends.filter(({ leaseMs }) => !leaseMs))('$name', (backend) => {
  test('a full disk fails each flush with STORAGE_FULL, and afterwards everything is stored once', async () => {
    const location = await backend.location()
    const disk = dirname(pathOf(location))
    const child = startChild(
      'fill-disk',
      { location, options: backend.options, disk, bytes: BYTES },
      withSmallDisk(disk),
    )
    expect(await child.rest()).toEqual(['ENOSPC', ...Array(4).fill('STORAGE_FULL'), ['0', 1], ['0,1,2', '1,2']])
  })
})
