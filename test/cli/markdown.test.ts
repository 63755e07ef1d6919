import fc from 'fast-check'
import MarkdownIt from 'markdown-it'
import { expect, test } from 'vitest'
import { render } from '../../src/cli/terminal/text.ts'
import { markdownLayout } from '../../src/cli/transcript/markdown-layout.ts'
import { cli } from '../support/cli.ts'
import { log, said, storeWith, text } from './stores.ts'

const markdown = new MarkdownIt({ html: true })
const tokensOf = (lines) =>
  markdown
    .parse([...lines, '', '# end'].map((line) => render(line, false)).join('\n'), {})
    .flatMap((token) => token.children ?? token)
const PIECES = [
  '\n',
  '\n\n',
  '\r\n',
  ' ',
  '    ',
  '\t',
  'word',
  '1. ',
  '2) ',
  '- ',
  '+ ',
  '> ',
  '# ',
  '===',
  '---',
  '***',
  '\\',
]
const MARKUP = ['```', '````', '~~~', '`', '<img src=x>', '<!--', '![a](b)', '[a]: b', '&lt;', '*a*', '_a_', 'a|b\n-|-']
const stored = fc.array(fc.constantFrom(...PIECES, ...MARKUP), { maxLength: 12 }).map((pieces) => pieces.join(''))
const squeezed = (words) => words.replace(/\s+/g, '')

test('whatever is stored renders as text or code, and never swallows what follows', () => {
  fc.assert(
    fc.property(stored, fc.boolean(), (words, full) => {
      const layout = markdownLayout(full)
      const call = { id: 'c', name: words, arguments: JSON.stringify({ [words]: words }) }
      const pieces = [
        layout.prose(words),
        layout.excerpt(words, 2),
        layout.toolCall(call),
        layout.placeholder(words, words),
      ]
      for (const lines of pieces) {
        const types = tokensOf(lines).map(({ type }) => type)
        expect(types.filter((type) => !/^(paragraph_|text$|fence$|hardbreak$)/.test(type))).toEqual([
          'heading_open',
          'heading_close',
        ])
      }
    }),
    { numRuns: 500 },
  )
})

test('no character of a message is lost to Markdown', () => {
  fc.assert(
    fc.property(
      stored.filter((words) => !words.includes('```')),
      (words) => {
        const shown = tokensOf(markdownLayout(true).prose(words)).map(({ content }) => content)
        expect(squeezed(shown.join(''))).toBe(`${squeezed(words)}end`)
      },
    ),
    { numRuns: 500 },
  )
})

test('show --markdown gives a document in which fenced code is still code', async () => {
  const answer = ['assistant/message', { content: text('Run:\n```sh\nls <dir>\n```') }, { surfaceOp: 'append' }]
  const store = await storeWith([{ id: 'a', title: '<b>Title</b>', events: log(said('How?'), answer) }])
  const html = markdown.render((await cli(['show', 'a', '--markdown', '--store', store])).stdout)
  expect(html).toContain('<h1>&lt;b&gt;Title&lt;/b&gt;</h1>')
  expect(html).toContain(
    '<h3>Assistant</h3>\n<p>Run:</p>\n<pre><code class="language-sh">ls &lt;dir&gt;\n</code></pre>',
  )
})
