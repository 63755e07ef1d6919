import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { compared, type Row, type Setting, timed } from '../case.ts'
import { contenders, replay } from '../contenders.ts'
import { crowdOf, loadCorpus } from '../corpus.ts'

export async function run({ corpus, folder, rounds }: Setting): Promise<Row[]> {
  const sessions = crowdOf(loadCorpus(corpus), 64, 1000)
  const batchCount = sessions.reduce((count, { batches }) => count + batches.length, 0)
  const times = { packed: [], rows: [], dsh: [] }
  for (let round = 0; round < rounds; round++) {
    for (const name of Object.keys(times)) {
      times[name].push((await timed(async () => replay(await contenders[name](folder), sessions))) / batchCount)
      rmSync(join(folder, name), { recursive: true })
    }
  }
  return [compared('Append, 64 sessions at once', 'ms a batch', times, 'dsh', 8)]
}
