// The long run of the fault campaign.
import { randomInt } from 'node:crypto'
import { globSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { type Reporter, startVitest, type TestCase } from 'vitest/node'
import { makeQuickNode } from './quick-node.ts'

/** Only catches a hang. */
const TEST_TIMEOUT_MS = 30 * 60_000

/** The campaign, and the property tests that also take more runs here. */
const FILES = globSync([
  'test/faults/*.test.ts',
  'test/contract/content.test.ts',
  'test/session/recovery.test.ts',
  'test/adapters/openai.test.ts',
])

function wholeNumber(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Write a whole number of up to nine digits.')
}

function part(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text)
  throw new InvalidArgumentError('Write a number above 0, and at most 1.')
}

const program = new Command('npm run torture --')
  .argument('[files...]', 'only the test files whose names start like this')
  .option('--seed <number>', 'decides every random choice (default: a random one)', wholeNumber)
  .option('--kills <number>', 'kills that must land inside the work, over all backends', wholeNumber, 10_000)
  .option('--share <part>', 'runs only this part of each count and duration, such as 0.1', part, 1)
  .option('--test <pattern>', 'only the tests whose names match')
  .parse()
const {
  seed = randomInt(1e9),
  kills,
  share,
  test,
} = program.opts<{ seed?: number; kills: number; share: number; test?: string }>()

function filesNamed(start: string): string[] {
  const found = FILES.filter((file) => basename(file).startsWith(basename(start)))
  if (found.length > 0) return found
  return program.error(`No file starts with "${start}". There are: ${FILES.map((file) => basename(file)).join(', ')}`)
}

const files = program.args.length > 0 ? program.args.flatMap(filesNamed) : FILES
const fileOf = ({ module }: TestCase) => basename(module.moduleId)

function replayCommand(failed: TestCase): string {
  // Anything but a plain character becomes a wildcard, which needs no quoting for a pattern or a shell.
  const pattern = failed.fullName.replaceAll(' > ', ' ').replace(/[^\w ,-]/g, '.')
  return `npm run torture -- --seed ${seed} --kills ${kills} --share ${share} --test "${pattern}" ${fileOf(failed)}`
}

/** Counts of one name are added up. Any other note stands as it is, under its test's name. */
function summaryOf(tests: TestCase[], printed: Map<string | undefined, string[]>): string[] {
  const totals = new Map<string, number>()
  const notes: string[] = []
  for (const one of tests) {
    for (const { type, message } of one.annotations()) {
      const [, count, name] = (type === 'count' && /^(\d+) (.*)$/.exec(message)) || []
      if (name) totals.set(name, (totals.get(name) ?? 0) + Number(count))
      else notes.push(`${one.fullName}: ${message}`)
    }
    for (const line of printed.get(one.id) ?? []) notes.push(`${one.fullName}: ${line}`)
  }
  return [...[...totals].map(([name, total]) => `${total.toLocaleString('en').padStart(11)} ${name}`), ...notes]
}

const printed = new Map<string | undefined, string[]>()
const listener: Reporter = {
  onTestCaseResult(one) {
    const { state, errors = [] } = one.result()
    const seconds = Math.round((one.diagnostic()?.duration ?? 0) / 1000)
    if (state !== 'skipped') console.log(`${state} in ${seconds} s: ${fileOf(one)} > ${one.fullName}`)
    // The full report comes only at the end, which may be an hour away.
    for (const { message, diff = '' } of errors) console.log(`${message}\n${diff}`)
  },
  onUserConsoleLog({ type, taskId, content }) {
    if (type === 'stdout') printed.set(taskId, [...(printed.get(taskId) ?? []), content.trim()])
  },
}

console.log(`Seed ${seed}`)
const scratch = mkdtempSync(join(tmpdir(), 'turnkeep-torture-'))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))
Object.assign(process.env, {
  TURNKEEP_QUICK_NODE: makeQuickNode(scratch),
  TURNKEEP_TORTURE: '1',
  TURNKEEP_SEED: String(seed),
  TURNKEEP_KILLS: String(kills),
  TURNKEEP_SHARE: String(share),
})
const vitest = await startVitest('test', files, {
  mode: 'all',
  watch: false,
  testNamePattern: test,
  testTimeout: TEST_TIMEOUT_MS,
  reporters: ['default', listener],
})
const tests = vitest.state.getTestModules().flatMap((module) => [...module.children.allTests()])
const having = (state: string) => tests.filter((one) => one.result().state === state)
await vitest.close()

for (const [file, own] of Map.groupBy(tests, fileOf)) {
  const lines = summaryOf(own, printed)
  if (lines.length > 0) console.log(`\n${file}\n${lines.map((line) => `  ${line}`).join('\n')}`)
}
const [passed, failed, skipped] = [having('passed'), having('failed'), having('skipped')]
const minutes = (performance.now() / 60_000).toFixed(1)
console.log(
  `\nSeed ${seed}: ${passed.length} passed, ${failed.length} failed, ${skipped.length} skipped, in ${minutes} minutes.`,
)
if (failed.length > 0) {
  console.log('To replay a failure with the same choices, though not the same timing of processes:')
  for (const one of failed) console.log(`  ${replayCommand(one)}`)
}
if (passed.length === 0) process.exitCode = 1
