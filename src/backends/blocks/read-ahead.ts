// While a reader decodes one large block, the next is fetched, and decompressed on one of Node's own threads.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { mayHaveTypes } from '../../codec/decode.ts'
import { Form, openTextAhead } from '../../codec/envelope.ts'
import { MiB } from '../../model/limits.ts'
import { type Link, type LogSpan, linksOf } from './chain.ts'
import type { Engine } from './engine.ts'

/** For a lighter block, the way to another thread and back takes longer than the work. */
const HEAVY = MiB / 8
/** No more than this is held for a reader that has paused. */
const HEAVIEST = 8 * MiB

type Stretch = [links: Link[], from: number]

const isHeavy = ({ envelope }: Link) => envelope.form !== Form.loose && envelope.weight >= HEAVY

/** What `linksOf` gives, cut after each heavy block. */
async function* stretchesOf(engine: Engine, span: LogSpan): AsyncGenerator<Stretch, undefined> {
  for await (const [links, from] of linksOf(engine, span)) {
    for (let first = 0, at = 0; at < links.length; at++) {
      if (at < links.length - 1 && !isHeavy(links[at] as Link)) continue
      yield [links.slice(first, at + 1), Math.max(from, (links[first] as Link).start)]
      first = at + 1
    }
  }
}

/** Like `linksOf`, for a reader of the events of `types`, or of all. */
export async function* linksAhead(engine: Engine, span: LogSpan, types?: ReadonlySet<string>): AsyncGenerator<Stretch> {
  const stretches = stretchesOf(engine, span)
  async function prepareNext(): Promise<Stretch | undefined> {
    const { value } = await stretches.next()
    const link = value?.[0].at(-1)
    if (link && isHeavy(link) && link.envelope.weight <= HEAVIEST && (!types || mayHaveTypes(link.envelope, types))) {
      await openTextAhead(link.envelope)
    }
    return value
  }
  for (let stretch = (await stretches.next()).value; stretch; ) {
    const { start, envelope } = stretch[0].at(-1) as Link
    if (start + envelope.count >= span.to) {
      yield stretch
      return
    }
    const next = prepareNext()
    // Its failure counts only if the reader gets that far.
    next.catch(() => {})
    await nextTurn()
    yield stretch
    stretch = await next
  }
}
