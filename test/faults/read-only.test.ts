import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { backends, pathOf } from '../support/backends.ts'
import { startChild } from '../support/child.ts'
import { isLongRun } from './campaign.ts'

/** Permissions bind root only once it has given up these capabilities. */
const DROPPED = '-dac_override,-dac_read_search'
const boundByPermissions =
  process.getuid?.() === 0 ? ['setpriv', `--bounding-set=${DROPPED}`, `--inh-caps=${DROPPED}`] : []
const refused = expect.stringMatching(/^TurnkeepError (READ_ONLY|STORAGE_FAILED)$/)

test.skipIf(process.platform === 'win32').each(backends.filter(({ leaseMs }) => !leaseMs))(
  'a $name store in a read-only folder reads, refuses to write, and afterwards stores everything once',
  async (backend) => {
    const location = await backend.location()
    const input = { location, options: backend.options, folder: dirname(pathOf(location)) }
    const said = await startChild('lose-write-access', input, boundByPermissions).rest()
    expect(said).toEqual([
      // SQLite writes on through the descriptors that it holds.
      { flush: backend.tears ? refused : 'done', start: refused },
      { s: '0,1,2', new: '2' },
      { write: refused },
      { write: 'done' },
    ])
    if (isLongRun) console.log(`read-only folder, ${backend.name}: ${JSON.stringify(said)}`)
  },
)
