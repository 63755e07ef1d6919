import { execFileSync } from 'node:child_process'
import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Row, Setting } from '../case.ts'
import { loadCorpus } from '../corpus.ts'

const CLI = fileURLToPath(new URL('../../dist/cli/bin.js', import.meta.url))
const LOG_BYTES = 1e9

/** The corpus over and over as one session, an event a line. */
function writeHugeLog(path, logs) {
  appendFileSync(path, `${JSON.stringify({ type: 'session', ...logs[0].header, id: 'huge' })}\n`)
  for (let size = 0, base = 0, turn = 0; size < LOG_BYTES; turn++) {
    const { events } = logs[turn % logs.length]
    const moved = (event) => ({
      ...event,
      seq: base + event.seq,
      sourceEventSeqs: event.sourceEventSeqs?.map((seq) => base + seq),
    })
    const bytes = Buffer.from(events.map((event) => `${JSON.stringify(moved(event))}\n`).join(''))
    appendFileSync(path, bytes)
    size += bytes.length
    base += events.length
  }
}

/** The peak of the whole process, its threads included. */
function residentMegabytes(folder, ...args) {
  const report = join(folder, 'peak')
  const hook = `import { writeFileSync } from 'node:fs'
    process.on('exit', () => writeFileSync(process.env.PEAK_FILE, String(process.resourceUsage().maxRSS)))`
  const flags = ['--import', `data:text/javascript,${encodeURIComponent(hook)}`]
  // Through a shell's fork, since a child would otherwise start with this large process's peak as its own.
  execFileSync('sh', ['-c', '"$@"; exit $?', 'sh', process.execPath, ...flags, CLI, ...args], {
    env: { ...process.env, PEAK_FILE: report },
  })
  return (Number(readFileSync(report, 'utf8')) * 1024) / 1e6
}

export async function run({ corpus, folder }: Setting): Promise<Row[]> {
  const log = join(folder, 'session.jsonl')
  const store = ['--store', join(folder, 'agent.db')]
  writeHugeLog(log, loadCorpus(corpus))
  return [
    ['Import a 1 GB session', 'import', log],
    ['Export a 1 GB session', 'export', `jsonl:${join(folder, 'out')}`],
  ].map(([work, ...args]) => ({
    work,
    unit: 'MB resident',
    figures: { packed: residentMegabytes(folder, ...args, ...store) },
    atMost: 300,
  }))
}
