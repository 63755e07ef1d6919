// strace makes a child's own system calls fail, for a few calls in a row, and then lets them work again.
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { openStore } from '../../src/index.ts'
import { verify } from '../../src/transfer/verify.ts'
import { backends, pathOf } from '../support/backends.ts'
import { amount, isLongRun, share } from './campaign.ts'
import { diceFor } from './dice.ts'
import { traced, withStrace } from './strace.ts'

const CALLS = '/^(chdir|open|mkdir|rename|unlink|getdents|p?read(64)?$|p?write|ftruncate|f(data)?sync|statx|newfstatat)'
const TITLES = '0,1,2,3,4,5'
const CODES = {
  // SQLite takes EIO from a read for damage.
  EIO: (call) => (call === 'pread64' ? ['STORAGE_FAILED', 'CORRUPT'] : ['STORAGE_FAILED']),
  // SQLite hides why the WAL's index could not grow. turnkeep then asks the disk, which here has room.
  ENOSPC: (_, failed) => [
    'STORAGE_FULL',
    ...(failed.some(({ text }) => text.includes('-shm>')) ? ['STORAGE_FAILED'] : []),
  ],
  EROFS: () => ['READ_ONLY', 'STORAGE_FAILED'],
}

/** The quick share: phase, call and error. The long run takes every call of every phase. */
const QUICK = {
  packed: ['stream fsync EIO', 'seal pwrite64 ENOSPC'],
  'jsonl zstd': ['stream fdatasync EIO', 'stream write EROFS'],
}

function filesOf(location) {
  const path = pathOf(location)
  const inSession = ['', 'session.jsonl', 'session.jsonl.zstd', 'turnkeep-summary.json']
  const files = location.startsWith('jsonl:')
    ? [join(path, '_no-cwd'), ...inSession.map((name) => join(path, '_no-cwd', 's', name))]
    : ['-wal', '-shm', '-journal', '-locks'].map((ending) => path + ending)
  return [dirname(path), path, ...files]
}

async function run(backend, flags = []) {
  const location = await backend.location()
  const input = { location, options: backend.options, folder: dirname(pathOf(location)) }
  const only = filesOf(location).flatMap((path) => ['-P', path])
  return { location, ...(await traced('ride-out-faults', input, ['-s0', '-e', `trace=${CALLS}`, ...only, ...flags])) }
}

/** From a run without faults: by phase and call, the numbers under which strace counts those calls. */
function placesIn({ said, calls }) {
  const phases = said.flatMap(({ entered }) => entered ?? [])
  const [places, counts] = [new Map(), new Map()]
  let phase = ''
  for (const { thread, name } of calls) {
    const number = (counts.get(thread + name) ?? 0) + 1
    counts.set(thread + name, number)
    if (name === 'chdir') phase = phases.shift()
    else places.set(`${phase} ${name}`, [...(places.get(`${phase} ${name}`) ?? []), number])
  }
  return places
}

function everyFault(places) {
  return [...places.keys()].flatMap((place) =>
    (/write/.test(place) ? ['EIO', 'ENOSPC', 'EROFS'] : ['EIO']).map((error) => `${place} ${error}`),
  )
}

withStrace(() => {
  test.each(backends.filter(({ name, leaseMs }) => (isLongRun ? !leaseMs : name in QUICK)))(
    '$name reports I/O errors, and once they clear has stored everything once',
    { timeout: 1_800_000 },
    async (backend) => {
      const places = placesIn(await run(backend))
      const { below, pick } = diceFor(`I/O errors ${backend.name}`)
      const offset = below(Math.round(1 / share))
      const shareOf = (faults) => faults.filter((_, n) => (n + offset) % Math.round(1 / share) === 0)
      const counts = { runs: 0, failedCalls: 0, errors: 0, warnings: 0 }
      for (const fault of amount(QUICK[backend.name], shareOf(everyFault(places)))) {
        const [phase, call, error] = fault.split(' ')
        const first = pick(places.get(`${phase} ${call}`).slice(0, amount(1, Infinity)))
        const injection = `inject=${call}:error=${error}:when=${first}..${first + amount(2, below(3))}`
        const label = `${phase}, ${injection}`
        const { location, said, calls } = await run(backend, ['-e', injection]).catch((cause) => {
          expect.soft(cause.message, label).toBeUndefined()
          return {}
        })
        if (!said) continue
        const failed = calls.filter(({ text }) => text.endsWith('(INJECTED)'))
        const reports = said.filter(({ kind }) => kind)
        const unfit = reports.filter(
          ({ name, code }) => name !== 'TurnkeepError' || !CODES[error](call, failed).includes(code),
        )
        expect.soft(unfit, label).toEqual([])
        if (/write|sync/.test(call) && (phase === 'stream' || (phase === 'seal' && !isLongRun))) {
          expect.soft(reports[0], label).toMatchObject({ phase, kind: phase === 'seal' ? 'warning' : 'error' })
        }
        expect.soft(said, label).toContainEqual({ titles: TITLES })
        await using store = await openStore(location)
        expect.soft((await store.read('s')).map(({ data }) => data.title).join(), label).toBe(TITLES)
        expect.soft((await store.stat('s')).summary, label).toEqual({ title: '5' })
        expect.soft((await verify(store, { forDsh: false })).problems, label).toEqual([])
        counts.runs++
        counts.failedCalls += failed.length
        for (const { kind } of reports) counts[`${kind}s`]++
      }
      if (isLongRun) console.log(`I/O errors, ${backend.name}: ${JSON.stringify(counts)}`)
      // SQLite rides out some faults by itself, and a small share may hold only those.
      expect(share === 1 ? counts.errors : counts.failedCalls).toBeGreaterThan(0)
    },
  )

  test.each([
    ['create', 'jsonl zstd', ['1', '2', '3', '4']],
    ['delete', 'jsonl zstd', ['1', '2']],
    ['create', 'rows', ['2..4']],
  ])('a file that fails to open leads to no wrong answer of %s on %s', async (call, name, moments) => {
    for (const when of moments) {
      const location = await backends.find((each) => each.name === name).location()
      if (call === 'delete') {
        await using store = await openStore(location)
        await store.append('s', [{ type: 'note', seq: 0, time: 1, data: {} }], { header: {} })
      }
      const files = name === 'rows' ? filesOf(location) : [join(pathOf(location), '_no-cwd', 's')]
      const only = files.flatMap((path) => ['-P', path])
      const flags = ['-e', 'trace=openat', '-e', `inject=openat:error=EIO:when=${when}`, ...only]
      const { said, calls } = await traced('create-or-delete', { location, call }, flags)
      expect(calls.filter(({ text }) => text.endsWith('(INJECTED)'))).not.toEqual([])
      expect(said.filter(({ code }) => code !== 'STORAGE_FAILED')).toEqual([])
      await using store = await openStore(location)
      expect((await store.stat('s'))?.eventCount).toBe(call === 'create' ? 1 : undefined)
    }
  })
})
