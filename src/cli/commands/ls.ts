import { Command } from 'commander'
import { quote } from '../../model/errors.ts'
import type { SessionInfo, SessionList, Unreadable } from '../../model/types.ts'
import type { Store } from '../../store/store.ts'
import { idsOf, shortIds } from '../ids.ts'
import { formatAge, formatCount } from '../terminal/format.ts'
import { note, printJson, reportFailure } from '../terminal/output.ts'
import { withProgress } from '../terminal/progress.ts'
import { type Column, printTable } from '../terminal/table.ts'
import { type Line, oneLine, styled } from '../terminal/text.ts'
import { shownTitle, withSummary } from '../titles.ts'
import { examples } from '../usage.ts'
import { withStore } from '../with-store.ts'

const COLUMNS: Column[] = [
  { title: 'ID' },
  { title: 'TITLE', cut: 'end' },
  { title: 'AGE', align: 'right' },
  { title: 'EVENTS', align: 'right' },
  { title: 'DIRECTORY', cut: 'start' },
]

export default new Command('ls')
  .description('list sessions, last updated first')
  .option('--json', 'print one SessionInfo a line')
  .addHelpText('after', examples('ls', 'ls --store jsonl:~/.dsh/sessions'))
  .action((options: { json?: boolean }, command: Command) =>
    withStore(command, 'read', async (store) => {
      const list = await titledList(store)
      if (options.json) await printJson(list.sessions)
      else if (list.sessions.length > 0 || list.unreadable) await printTable(COLUMNS, rowsOf(list))
      else note(`There are no sessions in ${store.location}.`)
      reportDamage(list)
    }),
  )

function titledList(store: Store): Promise<SessionList> {
  return withProgress(async (progress) => {
    const list = await store.list()
    const sessions: SessionInfo[] = []
    for (const info of list.sessions) {
      progress('Reading titles', sessions.length, list.sessions.length)
      sessions.push(await withSummary(store, info))
    }
    return { ...list, sessions }
  })
}

function rowsOf(list: SessionList): Line[][] {
  // Scripts get whole ids: a prefix that is unique today may not be tomorrow.
  const short = shortIds(process.stdout.isTTY ? idsOf(list) : [])
  const idCell = (id: string) => styled(short.get(id) ?? id, 'cyan')
  const sessionRow = (info: SessionInfo): Line[] => [
    idCell(info.header.id),
    [info.damage ? styled('[damaged] ', 'red') : '', shownTitle(info) ?? styled('-', 'dim')],
    formatAge(info.updatedAt),
    formatCount(info.eventCount),
    styled(oneLine(info.header.cwd ?? ''), 'dim'),
  ]
  const unreadableRow = ({ id = '?' }: Unreadable): Line[] => [idCell(id), styled('[unreadable]', 'red')]
  return [...list.sessions.map(sessionRow), ...(list.unreadable ?? []).map(unreadableRow)]
}

function reportDamage({ sessions, unreadable = [] }: SessionList): void {
  for (const { header, damage } of sessions) {
    if (!damage) continue
    const place = damage.seq === undefined ? '' : ` at seq ${damage.seq}`
    reportFailure(`Session ${quote(header.id)} is damaged${place}: ${damage.reason}. Run "turnkeep repair".`)
  }
  for (const { location, reason } of unreadable) reportFailure(`Could not read ${location}: ${reason}`)
}
