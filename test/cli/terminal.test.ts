import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { shortIds } from '../../src/cli/ids.ts'
import { snippetLine } from '../../src/cli/snippet-line.ts'
import { formatAge, formatBytes, formatTime } from '../../src/cli/terminal/format.ts'
import { tableLines, tableOrRecords } from '../../src/cli/terminal/table.ts'
import { render, safeText, styled } from '../../src/cli/terminal/text.ts'
import { clip, widthOf } from '../../src/cli/terminal/width.ts'
import { cliInTerminal, finished, hasTerminal, startIsolated } from '../support/cli.ts'

const anyText = fc.string({
  unit: fc.oneof(
    fc.constantFrom('\u001b', '\u009b', '\r', '\n', '\u202e', '中', '👩‍👩‍👧'),
    fc.string({ unit: 'binary' }),
  ),
})

test('no text keeps a control character, and JSON keeps its value', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      expect(render([text, styled(text, 'red')], false)).not.toMatch(/(?!\t)[\p{Cc}\u202e]/u)
      expect(JSON.parse(safeText(JSON.stringify(text)))).toBe(text)
    }),
  )
})

test('clipped text fits its width', () => {
  fc.assert(fc.property(anyText, fc.integer({ min: 1, max: 30 }), (text, width) => widthOf(clip(text, width)) <= width))
  expect([clip('中文标题', 6), clip('/home/dev', 5, 'start'), clip('fits', 4)]).toEqual(['中文…', '…/dev', 'fits'])
})

test('a table aligns wide characters, and gives way to a narrow terminal', () => {
  const columns = [
    { title: 'TITLE', cut: 'end' },
    { title: 'N', align: 'right' },
  ]
  const rows = [
    ['复刻网页版游戏', '1'],
    ['a\tb', '22'],
  ]
  const table = (width) => [...tableLines(columns, rows, width)].map((line) => render(line, false))
  expect(table(Infinity)).toEqual(['TITLE            N', '复刻网页版游戏   1', 'a b             22'])
  expect(table(14)).toEqual(['TITLE        N', '复刻网页…    1', 'a b         22'])
})

test('rows that no cutting would fit are listed field by field', () => {
  const columns = [{ title: 'first_number' }, { title: 'second_number' }]
  const lines = (width) => tableOrRecords(columns, [['1', '2']], width).map((line) => render(line, false))
  expect(lines(27)).toEqual(['first_number  second_number', '1             2'])
  expect(lines(26)).toEqual(['first_number   1', 'second_number  2', ''])
})

test('a snippet shows each word that matched, however far apart', () => {
  const snippet = `${'前'.repeat(30)}方块${'中'.repeat(50)}碰撞${'后'.repeat(40)}方块`
  const hit = { snippet, highlights: [30, 82, 124].map((at) => [at, at + 2]) }
  expect(render(snippetLine(hit, 40), false)).toMatch(/^…前+方块中+…中+碰撞后+…$/)
  expect(widthOf(snippetLine(hit, 40))).toBeLessThanOrEqual(40)
  expect(render(snippetLine(hit, Infinity), false)).toBe(snippet)
})

test('a shortened id starts no other id', () => {
  const ids = ['session-ff3a7c80-74d0-4679-b32c', 'session-ff3a7c80-84d0-4679-b32c', 'session-0a3a7c80-74d0-4679', 'a']
  const short = shortIds(ids)
  expect(ids.map((id) => short.get(id))).toEqual(['session-ff3a7c80-7', 'session-ff3a7c80-8', 'session-0a3a7c80', 'a'])
})

test('ages, sizes and times read well, also at their edges', () => {
  expect([-5, 59_999, 60_000, 2 * 86_400_000].map((age) => formatAge(0, age))).toEqual(['now', 'now', '1min', '2d'])
  expect([0, 999, 2_400_000].map(formatBytes)).toEqual(['0 B', '999 B', '2.4 MB'])
  expect(formatTime(Number.MAX_SAFE_INTEGER)).toBe('9007199254740991')
})

describe('asking', () => {
  const script = join(import.meta.dirname, 'asking.ts')

  test('without a terminal there is no progress, and only --yes agrees', async () => {
    const run = (...args) => finished(startIsolated(process.execPath, [script, ...args]))
    expect(await run()).toMatchObject({ stdout: expect.stringContaining('Add --yes'), stderr: '' })
    expect(await run('--yes')).toMatchObject({ stdout: 'Agreed\n', stderr: '' })
  })

  test.runIf(hasTerminal).each([
    ['y\r', 'Agreed'],
    ['\r', 'Cancelled'],
    ['\u0004', 'Cancelled'],
    ['\u0003', 'Cancelled'],
  ])('at a terminal, %j gives %s', async (input, outcome) => {
    const { raw, stdout } = await cliInTerminal([], { script, input })
    expect(raw).toContain('50% Working')
    expect(stdout).toContain(outcome)
  })

  test.runIf(hasTerminal)('Ctrl+C during progress ends the command, and gives the cursor back', async () => {
    const { code, raw } = await cliInTerminal(['--slow'], { script, input: '\u0003', after: 'Working' })
    expect(code).toBe(130)
    expect(raw.lastIndexOf('\u001b[?25h')).toBeGreaterThan(raw.lastIndexOf('Working'))
  })
})
