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

/** The failure of what is done ahead counts only if the reader gets that far. */
function unwatched<T>(ahead: Promise<T>): Promise<T> {
  ahead.catch(() => {})
  return ahead
}

/** What `linksOf` gives, cut after each heavy block. */
async function* stretchesOf(engine: Engine, span: LogSpan): AsyncGenerator<Stretch, undefined> {
  const fetches = linksOf(engine, span)
  for (let fetched = await fetches.next(); !fetched.done; ) {
    const [links, from] = fetched.value
    let next: ReturnType<typeof fetches.next> | undefined
    for (let first = 0, at = 0; at < links.length; at++) {
      if (at < links.length - 1 && !isHeavy(links[at] as Link)) continue
      // A fetch arrives in many pieces, each in a turn of the event loop, so it needs the time of several blocks.
      if (first > 0) next ??= unwatched(fetches.next())
      yield [links.slice(first, at + 1), Math.max(from, (links[first] as Link).start)]
      first = at + 1
    }
    fetched = await (next ?? fetches.next())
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
    const next = unwatched(prepareNext())
    await nextTurn()
    yield stretch
    stretch = await next
  }
}
