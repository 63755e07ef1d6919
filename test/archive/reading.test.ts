// What the vocabularies make of the records that are particular to each agent.
import { expect, test } from 'vitest'
import { claudeSessionStore } from '../../src/adapters/claude/index.ts'
import { importSessions, prune, stats } from '../../src/index.ts'
import { planRemovals } from '../../src/upkeep/removal.ts'
import { vocabularyOf } from '../../src/vocabularies/index.ts'
import { surfaceEvents } from '../../src/vocabularies/read-session.ts'
import { openForTest } from '../support/backends.ts'
import { scratch } from '../support/scratch.ts'
import { codexPrompt, codexStart, entry, ID, lines, piStart, putTree, rollout, SUBAGENT, stamp, uuid } from './homes.ts'

async function reading(...logs) {
  const store = await openForTest(':memory:')
  await importSessions(
    store,
    putTree(scratch(), Object.fromEntries(logs.map((log, at) => [`${at}.jsonl`, lines(...log)]))),
  )
  const { header, title } = await store.stat(ID)
  const itemsOf = (events) => events.flatMap((event) => vocabularyOf(header).itemsOf(event))
  return { store, title, items: itemsOf(await store.read(ID)), seen: itemsOf(await surfaceEvents(store, header)) }
}

const said = (items) => items.filter(({ kind }) => kind === 'message').map(({ role, text }) => `${role} ${text}`)

test("Claude Code: a queued prompt is the user's, a notice is not, and a result names its subagent", async () => {
  const { items, seen } = await reading([
    entry(0, 'user', [{ type: 'tool_result', tool_use_id: 't1', content: 'Done' }], {
      toolUseResult: { agentId: 'a1' },
    }),
    { type: 'attachment', sessionId: ID, attachment: { type: 'queued_command', prompt: 'Also this' } },
    { type: 'system', subtype: 'compact_boundary', sessionId: ID },
    entry(2, 'user', '<task-notification>a'),
    entry(3, 'assistant', [], { message: { model: '<synthetic>', content: 'API Error', usage: { input_tokens: 0 } } }),
  ])
  expect(said(items)).toEqual(['user Also this', 'context <task-notification>a', 'assistant API Error'])
  expect([items[0].subagent, items.filter(({ kind }) => kind === 'model-call')]).toEqual([SUBAGENT, []])
  expect(said(seen)).toEqual(said(items).slice(1))
})

test.each([
  ['Prompt', [{ type: 'summary', summary: 'Of another session', leafUuid: 'other' }], []],
  ['Ours', [{ type: 'summary', summary: 'Ours', leafUuid: 'u1' }], []],
  ['Made', [], [{ type: 'ai-title', aiTitle: 'Made' }]],
  [
    'Mine',
    [],
    [
      { type: 'custom-title', customTitle: 'Mine' },
      { type: 'ai-title', aiTitle: 'Made' },
    ],
  ],
])('Claude Code: the title is %j', async (title, before, after) => {
  const prompts = [
    entry(0, 'user', '<command-name>/model</command-name>'),
    entry(1, 'user', 'Prompt'),
    entry(2, 'user', 'More'),
  ]
  expect((await reading([...before, ...prompts, ...after])).title).toBe(title)
})

test("the Claude SDK: a session has its entries' times and directory, and its subagents go with it", async () => {
  const store = await openForTest(':memory:')
  const key = { projectKey: '-work-app', sessionId: ID }
  const reply = entry(0, 'assistant', [], { message: { id: 'm1', model: 'm', usage: { output_tokens: 1 } } })
  for (const subpath of [undefined, 'subagents/agent-a1'])
    await claudeSessionStore(store).append({ ...key, subpath }, [reply])
  const [{ header }] = (await store.list({ idPrefix: ID })).sessions
  expect(vocabularyOf(header).itemsOf((await store.read(header.id))[0])[0].time).toBe(Date.parse(stamp(0)))
  expect((await prune(store, { cwd: '/work', dryRun: true })).removed).toHaveLength(2)
  expect((await planRemovals(store, [header.id])).removed).toHaveLength(2)
})

const tokens = (calls) => ({ input_tokens: 10 * calls, cached_input_tokens: 4 * calls, output_tokens: 5 * calls })
const count = (calls, fields: object = { last_token_usage: tokens(1) }) =>
  rollout(9, 'event_msg', { type: 'token_count', info: { total_token_usage: tokens(calls), ...fields } })
const context = (turn_id) => rollout(1, 'turn_context', { turn_id, model: 'gpt-5' })
const record = (response_id) => rollout(2, 'token_usage_record', { response_id, usage: tokens(1) })
const fork = (fields = {}) => codexStart(uuid(2), { forked_from_id: ID, ...fields })

test.each([
  [
    'a count that is repeated, also in the next turn',
    2,
    [context('t1'), count(1), count(1), context('t2'), count(1), count(2)],
  ],
  ['running totals alone', 2, [context('t1'), count(1, {}), count(2, {})]],
  ['a record and a count for each call', 2, [context('t1'), record('r1'), count(1), count(1), record('r2'), count(2)]],
  [
    'a fork that replays its parent',
    2,
    [context('t1'), count(1)],
    [fork(), context('t1'), count(1), context('t2'), count(2)],
  ],
  ['a stranger with the same totals', 2, [context('t1'), count(1)], [codexStart(uuid(2)), context('t2'), count(1)]],
  [
    'a fork that refers to its parent',
    2,
    [context('t1'), record('r1'), count(1)],
    [fork({ history_base: {} }), context('t2'), count(1), record('r2'), count(2)],
  ],
])('Codex: %s', async (_, calls, log, ...others) => {
  const { store } = await reading([codexStart(ID), ...log], ...others)
  const usage = { model: 'gpt-5', calls, inputTokens: 6 * calls, cacheReadTokens: 4 * calls, outputTokens: 5 * calls }
  expect((await stats(store)).usage).toMatchObject([usage])
})

test('Codex: injected context is no prompt, and a failed command is an error', async () => {
  const output = (text) => rollout(3, 'response_item', { type: 'function_call_output', call_id: 'c', output: text })
  const { title, items } = await reading([
    codexStart(ID),
    codexPrompt(1, '# AGENTS.md instructions for /work'),
    codexPrompt(2, '<div> is broken'),
    output('Process exited with code 3\nOutput:\na'),
    output('Process exited with code 0\nOutput:\nExit code: 1'),
    output('{"output":"b","metadata":{"exit_code":1}}'),
  ])
  expect([title, ...items.slice(2).map(({ isError }) => isError)]).toEqual(['<div> is broken', true, false, true])
})

test('pi: going back is marked, and the model sees the active branch from its last compaction', async () => {
  const node = (id, parentId, fields) => ({ type: 'message', id, parentId, timestamp: stamp(1), ...fields })
  const prompt = (id, parentId) => node(id, parentId, { message: { role: 'user', content: id } })
  const { title, items, seen } = await reading([
    piStart(ID),
    ...[prompt('a', null), prompt('b', 'a'), prompt('left', 'b'), prompt('c', 'b')],
    node('d', 'c', { type: 'compaction', summary: 'Earlier', firstKeptEntryId: 'b' }),
    node('e', 'd', { type: 'session_info', name: 'Named' }),
  ])
  expect(items.map(({ kind }) => kind).join(' ')).toBe('message message message note message compaction title')
  expect([title, seen[0].replacement[0].text, ...said(seen)]).toEqual(['Named', 'Earlier', 'user b', 'user c'])
})

test('pi: a bare command is the title only until there is a prompt', async () => {
  const prompt = (content) => ({
    type: 'message',
    id: content,
    timestamp: stamp(1),
    message: { role: 'user', content },
  })
  expect((await reading([piStart(ID), prompt('/mode')])).title).toBe('/mode')
  expect((await reading([piStart(ID), prompt('/mode'), prompt('Fix it'), prompt('Again')])).title).toBe('Fix it')
})
