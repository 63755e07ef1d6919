import { once } from 'node:events'
import { existsSync, mkdirSync, openSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { commands } from '../../src/cli/commands.ts'
import { cli, finished, startCli } from '../support/cli.ts'
import { scratch } from '../support/scratch.ts'
import { log, said, storeWith } from './stores.ts'

const oneLine = (pattern) => expect.stringMatching(new RegExp(`^turnkeep: .*${pattern}.*\\n$`))

test('--store works before and after the command', async () => {
  const store = await storeWith([{ id: 'chat-1' }])
  const runs = await Promise.all([cli(['--store', store, 'ls']), cli(['ls', `--store=${store}`])])
  for (const { stdout } of runs) expect(stdout).toContain('chat-1')
})

test.runIf(process.platform === 'linux')('the store is the first that applies', async () => {
  const home = scratch()
  const at = (id, folder) => {
    mkdirSync(join(home, folder), { recursive: true })
    return storeWith([{ id }], join(home, folder, 'turnkeep.db'))
  }
  const found = async (env = {}, ...args) =>
    (await cli(['ls', '--json', ...args], { env: { HOME: home, ...env } })).json[0].header.id
  await at('data-folder', '.local/share/turnkeep')
  expect(await found()).toBe('data-folder')
  await at('plugin', '.dsh')
  expect(await found({ TURNKEEP_STORE: '' })).toBe('plugin')
  await at('moved-home', 'moved')
  expect(await found({ DSH_HOME: join(home, 'moved') })).toBe('moved-home')
  const TURNKEEP_STORE = await at('variable', 'variable')
  expect(await found({ TURNKEEP_STORE })).toBe('variable')
  await at('flag', 'flag')
  expect(await found({ TURNKEEP_STORE }, '--store=~/flag/turnkeep.db')).toBe('flag')
})

test.each([[[]], [['--store', 'a.db']], [['--store', 'rows:a.db']], [['--store', 'jsonl:logs']]])(
  'looking with %j creates no store and exits with 1',
  async (args) => {
    const home = scratch()
    const run = await cli(['ls', ...args], { cwd: home, env: { HOME: home } })
    expect(run).toMatchObject({ code: 1, stdout: '', stderr: oneLine('There is no store at') })
    expect(readdirSync(home)).toEqual([])
  },
)

test('a file that is no store is refused in one line', async () => {
  const file = join(scratch(), 'notes.txt')
  writeFileSync(file, 'These are notes, and no database.\n'.repeat(50))
  expect(await cli(['ls', '--store', file])).toMatchObject({ code: 1, stderr: oneLine('notes.txt') })
})

test.each([
  [['shwo'], 'unknown command.*Did you mean show'],
  [['ls', '--nope'], 'unknown option'],
  [['ls', 'extra'], 'too many arguments'],
  [['show'], 'missing required argument'],
])('%j is wrong usage', async (args, message) => {
  expect(await cli(args)).toMatchObject({ code: 2, stdout: '', stderr: oneLine(message) })
})

test('help names every command, and fits 80 columns', async () => {
  const { code, stdout } = await cli(['--help'])
  expect(code).toBe(0)
  expect(stdout).not.toMatch(/.{81}/)
  for (const name of Object.keys(commands)) expect(stdout).toMatch(new RegExp(`^  ${name}\\b`, 'm'))
})

test.each(Object.keys(commands))('the help of %s has an example', async (name) => {
  const { default: command } = await commands[name]()
  const help = []
  command.configureOutput({ writeOut: (part) => help.push(part) }).outputHelp()
  expect(help.join('')).toContain(`  turnkeep ${name}`)
})

test('an id may be a unique prefix, and a whole id wins', async () => {
  const store = await storeWith(['chat', 'chat-1', 'chat-22'].map((id) => ({ id, events: log(['note', id]) })))
  const show = (word) => cli(['show', word, '--json', '--store', store])
  const [whole, prefix, shared, unknown, empty] = await Promise.all(['chat', 'chat-2', 'chat-', 'x', ''].map(show))
  expect(whole.json[0].data).toBe('chat')
  expect(prefix.json[0].data).toBe('chat-22')
  expect(shared).toMatchObject({ code: 1, stderr: oneLine('"chat-1", "chat-22"') })
  expect(unknown).toMatchObject({ code: 1, stderr: oneLine('No session') })
  expect(empty.code).toBe(2)
})

test('a reader that goes away ends the command quietly', async () => {
  const events = log(...Array.from({ length: 2000 }, () => said('word '.repeat(200))))
  const child = startCli(['show', 'a', '--json', '--store', await storeWith([{ id: 'a', events }])])
  child.stdout.once('data', () => child.stdout.destroy())
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'close')])
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
})

test.runIf(existsSync('/dev/full'))('output that cannot be written is a failure', async () => {
  const stdio = ['ignore', openSync('/dev/full', 'w'), 'pipe']
  const run = await finished(startCli(['ls', '--store', await storeWith([{ id: 'a' }])], { stdio }))
  expect(run).toMatchObject({ code: 1, stderr: oneLine('Could not write the output') })
})
