import { join } from 'node:path'
import type { Row, Setting } from '../case.ts'
import { contenders, replay } from '../contenders.ts'
import { liveBatches, loadCorpus } from '../corpus.ts'
import { folderBytes } from '../disk.ts'
import { withEmbeddedDeltas, withRenamedDeltas } from '../shapes.ts'

const SHAPES = [
  ['Corpus on disk, deltas embedded', withEmbeddedDeltas, 3.2],
  ['Corpus on disk, deltas renamed', withRenamedDeltas, 3.4],
] as const

export async function run({ corpus, folder }: Setting): Promise<Row[]> {
  const logs = loadCorpus(corpus)
  const rows = []
  for (const [work, reshape, goal] of SHAPES) {
    const place = join(folder, reshape.name)
    const sessions = logs.map(({ header, events }) => ({ header, batches: liveBatches(reshape(events)) }))
    await replay(await contenders.packed(place), sessions)
    rows.push({ work, unit: 'MB', figures: { packed: folderBytes(place) / 1e6 }, atMost: corpus && goal })
  }
  return rows
}
