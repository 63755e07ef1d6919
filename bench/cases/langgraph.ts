import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { MemorySaver } from '@langchain/langgraph'
import { findPostgres } from '../../test/support/postgres/programs.ts'
import { runSql, startPostgres } from '../../test/support/postgres/server.ts'
import { compared, type Row, type Setting, timed } from '../case.ts'
import { folderBytes } from '../disk.ts'
import { chat, installSavers, remembering, savers, THREAD } from '../langgraph-chat.ts'

const TURNS = 300
const LONG_TURNS = 3000
/** A new process is quick to time, and varies much. */
const STARTS_A_ROUND = 10
const TABLE_BYTES = `
  SELECT sum(pg_total_relation_size(oid)) FROM pg_class
  WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('public', 'turnkeep')`

async function using(name: string, location: string, work: (saver) => Promise<unknown>, serde?: unknown) {
  const { saver, close } = await (await savers[name]())(location, serde)
  return work(saver).finally(close)
}

/** Each timing runs from opening to closing. The SQLite saver is as it comes, which does not sync a commit. */
async function shortChat({ folder, rounds }: Setting, url: string) {
  const contenders = {
    turnkeep: ['turnkeep'],
    'SQLite saver': ['SQLite saver'],
    'turnkeep on PostgreSQL': ['turnkeep', url],
    'PostgreSQL saver': ['PostgreSQL saver', url],
  }
  const [seconds, megabytes] = [{}, {}]
  for (let round = 0; round < rounds; round++) {
    for (const [title, [name, server]] of Object.entries(contenders)) {
      const place = mkdtempSync(join(folder, 'chat-'))
      const ms = await timed(() => using(name, server ?? join(place, 'chat.db'), (saver) => chat(saver, TURNS)))
      seconds[title] = [...(seconds[title] ?? []), ms / 1000]
      megabytes[title] = [(server ? (await runSql(url, TABLE_BYTES))[0].sum : folderBytes(place)) / 1e6]
      rmSync(place, { recursive: true })
      await runSql(url, 'DROP SCHEMA IF EXISTS public, turnkeep CASCADE; CREATE SCHEMA public')
    }
  }
  return { seconds, megabytes }
}

async function longChat({ folder, rounds }: Setting) {
  const places = { turnkeep: mkdtempSync(join(folder, 'long-')), 'SQLite saver': mkdtempSync(join(folder, 'long-')) }
  const fileOf = (name) => join(places[name], 'chat.db')
  await using('turnkeep', fileOf('turnkeep'), (saver) => chat(saver, LONG_TURNS), remembering(new MemorySaver().serde))
  const megabytes = folderBytes(places.turnkeep) / 1e6
  const { checkpoint, metadata } = await using('turnkeep', fileOf('turnkeep'), (saver) => saver.getTuple(THREAD))
  await using('SQLite saver', fileOf('SQLite saver'), (saver) => saver.put(THREAD, checkpoint, metadata, {}))
  const latestMs = { turnkeep: [], 'SQLite saver': [] }
  for (let start = 0; start < rounds * STARTS_A_ROUND; start++) {
    for (const name of Object.keys(latestMs)) {
      const args = [join(import.meta.dirname, '../langgraph-latest.ts'), name, fileOf(name)]
      const [ms, messages] = JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }))
      if (messages !== 2 * LONG_TURNS) throw new Error(`${name} gave back ${messages} messages.`)
      latestMs[name].push(ms)
    }
  }
  return { megabytes, latestMs }
}

export async function run(setting: Setting): Promise<Row[]> {
  const bin = findPostgres()
  if (!bin) throw new Error('This case needs PostgreSQL. On Debian: apt-get install postgresql')
  installSavers()
  const settings = { fsync: 'on', synchronous_commit: 'on' }
  const server = await startPostgres(bin, { parent: setting.folder, settings })
  const short = await shortChat(setting, server.url).finally(() => server.stop())
  const long = await longChat(setting)
  return [
    compared(`LangGraph, ${TURNS} turns, stored`, 'MB', short.megabytes, 'SQLite saver'),
    compared(`LangGraph, ${TURNS} turns`, 's', short.seconds, 'SQLite saver'),
    { work: `LangGraph, ${LONG_TURNS} turns, stored`, unit: 'MB', figures: { turnkeep: long.megabytes } },
    compared(`LangGraph, the latest of ${LONG_TURNS} turns from a new process`, 'ms', long.latestMs, 'SQLite saver'),
  ]
}
