import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Command } from 'commander'
import { expect, test, vi } from 'vitest'
import { copyPackage } from '../../src/adapters/dsh/setup/copy-package.ts'
import { install } from '../../src/adapters/dsh/setup/install.ts'
import { Patch } from '../../src/adapters/dsh/setup/patch.ts'
import { uninstall } from '../../src/adapters/dsh/setup/uninstall.ts'
import { storeLocation } from '../../src/cli/with-store.ts'
import { openStore } from '../../src/index.ts'
import { cli } from '../support/cli.ts'
import { openDshStore } from '../support/dsh-store.ts'
import { events, idsOf, storeSession } from '../support/events.ts'
import { scratch } from '../support/scratch.ts'
import { coordinatorHost } from './coordinator-host.ts'
import { filesIn, throwAwayHome } from './home.ts'

function edited(text, edit) {
  const patch = new Patch(text, 'patch.yml')
  edit(patch)
  return String(patch)
}
const installed = (text, config = {}) => edited(text, (patch) => patch.install(config))
const uninstalled = (text) => edited(text, (patch) => patch.uninstall())

const OWN = `# Top.
- id: session-persistence-jsonl # stock
  config:
    root: !!js dshHomePath('elsewhere')

# Mine.
- insert:
    - id: mine
      name: 'my-plugin'
      disabled: !!js process.platform === 'win32'

# End.
`

test("the user's entries and comments outlast an install, a second one and an uninstall", () => {
  const once = installed(OWN)
  expect(once).toContain(OWN.replace('\n# End.\n', ''))
  expect(once).toContain('# End.')
  expect(installed(once)).toBe(once)
  expect(uninstalled(once)).toBe(OWN)
  expect(new Patch(once, '').stock('root')).toBe('elsewhere')
})

test.each([
  ['empty', ''],
  ['only a comment', '# Nothing yet.\n'],
  ['an empty list', '# Nothing yet.\n[]\n'],
  ['saved on Windows', '\uFEFF# Nothing yet.\r\n[]\r\n'],
])("a patch that is %s gets the bundle's entries, and is a list again after an uninstall", (_, text) => {
  const entries = (yaml) => yaml.replace(/^\uFEFF|^#.*\n|^\s*\n/gm, '')
  const bundle = readFileSync(join(import.meta.dirname, '../../cordis.patch.yml'), 'utf8')
  expect(entries(installed(text))).toBe(entries(bundle))
  expect(entries(uninstalled(installed(text)))).toBe('[]\n')
  expect(uninstalled(installed(text)).includes('Nothing yet')).toBe(text !== '')
})

test('a location stays text, and outlasts an install without one', () => {
  const location = "/a: b/#c/'d\n- id: e"
  const computed = `${installed('')}- id: turnkeep\n  config:\n    location: !!js process.env.STORE\n`
  expect(() => new Patch(computed, '').config()).toThrow(/computes location/)
  for (const text of ['', computed]) {
    expect(new Patch(installed(installed(text, { location })), '').config().location).toBe(location)
  }
})

test("an install refuses a patch with another of dsh's stores, unless that is disabled", () => {
  const other = "- insert:\n    - id: db\n      name: '@deepseek-ai/dsh-session-persistence-sqlite'\n"
  expect(() => installed(other)).toThrow(/another session store.*sqlite/)
  expect(installed(`${other}- id: db\n  disabled: true\n`)).toContain('turnkeep/dsh')
})

test.each(['- id: [', 'id: no-list'])('an install refuses the patch %j, and changes nothing', async (text) => {
  const home = scratch()
  writeFileSync(join(home, 'cordis.patch.yml'), text)
  const before = filesIn(home)
  await expect(install(home)).rejects.toThrow('cordis.patch.yml')
  expect(filesIn(home)).toEqual(before)
})

test('commands use the location that the plugin was given, though the default store is still there', () => {
  const { home, location } = throwAwayHome()
  vi.stubEnv('TURNKEEP_STORE', '')
  writeFileSync(location, '')
  const chosenWith = (patch) => {
    writeFileSync(join(home, 'cordis.patch.yml'), patch)
    return storeLocation(new Command())
  }
  expect(chosenWith(installed(''))).toBe(location)
  expect(chosenWith(installed('', { location: 'rows:mine.db' }))).toBe(`rows:${join(home, 'mine.db')}`)
  const computed = `${installed('')}- id: turnkeep\n  config:\n    location: !!js process.env.STORE\n`
  expect(() => chosenWith(computed)).toThrow(/give --store/)
})

test('an uninstall refuses while a dsh is running, even an idle one, and a home that does not exist', async () => {
  const { home, logs } = throwAwayHome()
  const run = (folder = home) => uninstall(folder, { tell() {} })
  await expect(run(join(home, 'typo'))).rejects.toThrow(/no dsh home/)
  writeFileSync(join(home, 'cordis.patch.yml'), installed(''))
  const host = await coordinatorHost()
  await host.turn(host.create('s'), 'one')
  await expect(run()).rejects.toThrow(`running in ${home}, as process ${process.pid}`)
  expect(existsSync(logs)).toBe(false)
  await host.dispose()
  expect(await run()).toMatchObject([{ results: [{ id: 's', outcome: 'imported' }] }])
})

test('a copied package gets each dependency in the version that it had', async () => {
  const [source, target] = [scratch(), join(scratch(), 'copy')]
  const write = (folder, dependencies, code) => {
    mkdirSync(join(source, folder), { recursive: true })
    const manifest = { files: ['index.js'], dependencies, optionalDependencies: { absent: '*' } }
    writeFileSync(join(source, folder, 'package.json'), JSON.stringify(manifest))
    writeFileSync(join(source, folder, 'index.js'), code)
  }
  write('app', { a: '*', b: '*' }, "console.log(require('a'), require('b'))")
  writeFileSync(join(source, 'app/LICENSE'), '')
  write('node_modules/a', { b: '*' }, "module.exports = require('b')")
  write('node_modules/b', { a: '*' }, "module.exports = 'new'")
  write('node_modules/a/node_modules/b', {}, "module.exports = 'old'")
  await copyPackage(join(source, 'app'), target)
  rmSync(source, { recursive: true })
  expect(execFileSync(process.execPath, [target], { encoding: 'utf8' })).toBe('old new\n')
})

test('an uninstall refuses during a turn, and else leaves one log a session for stock dsh, keeping what it replaced', async () => {
  const home = scratch()
  const root = join(home, 'sessions')
  const run = (location = undefined) => uninstall(home, { location, tell() {} })
  const log = (count) => events(0, count, () => ({ ignorable: true }))
  writeFileSync(join(home, 'cordis.patch.yml'), installed(''))
  const logs = await openStore(`jsonl:${root}`, { compression: 'none' })
  await storeSession(logs, { id: 'old', createdAt: 1, cwd: '/work' }, log(2))
  await logs.close()
  const folder = join(root, '--work--/old')
  cpSync(folder, `${folder}.bak`, { recursive: true })
  const before = filesIn(dirname(folder))
  const store = await openStore(join(home, 'turnkeep.db'))
  await storeSession(store, { id: 'old', createdAt: 1, cwd: '/work' }, log(5))
  await storeSession(store, { id: 'foreign', vocabulary: 'other' }, log(1))
  await store.open('old')
  await expect(run()).rejects.toThrow('Stop dsh')
  await store.close()
  await expect(run(join(home, 'typo.db'))).rejects.toThrow('There is no store')
  expect(readFileSync(join(home, 'cordis.patch.yml'), 'utf8')).toBe(installed(''))

  const { code, stdout } = await cli(['dsh', 'uninstall'], { env: { DSH_HOME: home } })
  expect(code).toBe(0)
  expect(readFileSync(join(home, 'cordis.patch.yml'), 'utf8')).toBe('[]\n')
  const kept = filesIn(join(/replaced are in (.*)\.$/m.exec(stdout)[1], '--work--'))
  expect(Object.keys(kept)).toEqual(expect.arrayContaining(['old/session.jsonl', 'old.bak/session.jsonl']))
  expect(before).toMatchObject(kept)
  await using stock = await openDshStore(root, { compression: 'none' })
  expect((await stock.persistence.list()).map(({ id }) => id)).toEqual(['old'])
  expect((await stock.persistence.inspect('old')).events).toEqual(log(5))
  expect(existsSync(join(home, 'turnkeep.db'))).toBe(true)
})

test('a session that was written back, and then deleted, stays deleted', async () => {
  const { home, location, logs } = throwAwayHome()
  await using store = await openStore(location)
  for (const id of ['kept', 'deleted'])
    await storeSession(
      store,
      id,
      events(0, 1, () => ({ ignorable: true })),
    )
  await uninstall(home, { tell() {} })
  await store.delete('deleted')
  await uninstall(home, { tell() {} })
  await using stock = await openStore(`jsonl:${logs}`)
  expect([idsOf(await store.list()), idsOf(await stock.list())]).toEqual([['kept'], ['kept']])
})

test("between an install and dsh's next start, commands say to start dsh, and use no other store", async () => {
  const home = scratch()
  writeFileSync(join(home, 'cordis.patch.yml'), installed(''))
  const env = { DSH_HOME: home, XDG_DATA_HOME: home, TURNKEEP_STORE: '' }
  for (const args of [['ls'], ['import', home]]) {
    expect(await cli(args, { env })).toMatchObject({ code: 1, stderr: expect.stringContaining('Start dsh once') })
  }
  expect(Object.keys(filesIn(home))).toEqual(['cordis.patch.yml'])
})
