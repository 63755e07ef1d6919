import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { Command, InvalidArgumentError } from 'commander'
import { openStore, type Prices, type Store } from '../../index.ts'
import { hasCode } from '../../model/errors.ts'
import { localPathOf } from '../../model/location.ts'
import { openBrowser } from '../../viewer/open-browser.ts'
import { Viewer } from '../../viewer/server.ts'
import { pricesOption } from '../prices.ts'
import { note, print } from '../terminal/output.ts'
import { examples } from '../usage.ts'
import { wholeNumber } from '../values.ts'
import { archiveLocation, viewerLocation } from '../with-store.ts'

const LOOK_MS = 500

interface Options {
  port?: number
  open: boolean
  prices?: Prices
}

export default new Command('ui')
  .description('read, search and follow sessions in a browser')
  .option('--port <number>', 'the port on 127.0.0.1; by default, and with 0, a free one', portNumber)
  .option('--no-open', 'only print the URL')
  .addOption(pricesOption())
  .addHelpText('after', examples('ui', 'ui --store chats.db --port 7411 --no-open'))
  .action(async ({ port = 0, open, prices }: Options, command: Command) => {
    const { location, isNamed } = viewerLocation(command)
    // A newcomer has no store yet. The page says how to fill one, and shows it once it is there.
    const isMissing = !isNamed && !isThere(location)
    await using first = await (isMissing ? openStore(':memory:') : openStore(location, { readOnly: true }))
    const viewer = await Viewer.start(first, { port, prices }).catch((error) => {
      if (!hasCode(error, 'EADDRINUSE', 'EACCES')) throw error
      throw new Error(`Port ${port} is in use, or not allowed. Name another with --port, or leave that out.`)
    })
    const stopping = new AbortController()
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort())
    const stopped = once(stopping.signal, 'abort')
    await print(viewer.url)
    note(`Showing ${isMissing ? `${location}, once it exists` : first.location}. Ctrl+C stops the viewer.`)
    if (open) openBrowser(viewer.newLaunchUrl())

    // The page advises "turnkeep archive", also where the missing store is the dsh plugin's.
    const awaited = [archiveLocation(command), location]
    await using created = isMissing ? await openOnceCreated(awaited, stopping.signal) : undefined
    if (created) {
      viewer.switchTo(created)
      await first.close()
    }
    await stopped
    await viewer.close()
  })

/** A database server counts as there, so that opening it says what is wrong. */
function isThere(location: string): boolean {
  const path = localPathOf(location)
  return path === undefined || existsSync(path)
}

async function openOnceCreated(locations: string[], signal: AbortSignal): Promise<Store | undefined> {
  while (!signal.aborted) {
    await sleep(LOOK_MS)
    const location = locations.find(isThere)
    // A file that is just being made does not open yet.
    const store = location && (await openStore(location, { readOnly: true }).catch(() => undefined))
    if (store) return store
  }
  return undefined
}

function portNumber(value: string): number {
  if (wholeNumber(value) > 65_535) throw new InvalidArgumentError('Expected a port from 0 to 65535.')
  return Number(value)
}
