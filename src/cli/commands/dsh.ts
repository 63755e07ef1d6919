import { resolve } from 'node:path'
import { Command } from 'commander'
import { anchored, dshHome } from '../../adapters/dsh/config.ts'
import { install } from '../../adapters/dsh/setup/install.ts'
import { uninstall } from '../../adapters/dsh/setup/uninstall.ts'
import { note, print } from '../terminal/output.ts'
import { withProgress } from '../terminal/progress.ts'
import { reportTransfer } from '../transfer-report.ts'
import { examples, UsageError } from '../usage.ts'

/** Only `--store` counts: TURNKEEP_STORE must not move dsh's sessions unasked. */
function namedStore(command: Command): string | undefined {
  const { store } = command.optsWithGlobals<{ store?: string }>()
  if (store === '' || store === ':memory:') throw new UsageError("Name a store that can keep dsh's sessions.")
  return store && anchored(store, process.cwd())
}

const installCommand = new Command('install')
  .description("make turnkeep the session store of every profile in dsh's home")
  .addHelpText('after', examples('dsh install', 'dsh install --store postgres://db.example.com/agents'))
  .action(async (_, command: Command) => {
    const [home, location] = [resolve(dshHome()), namedStore(command)]
    const left = await install(home, location)
    await print(
      `turnkeep is installed in ${home}. dsh imports its logs when it next starts, and leaves them as they are.`,
    )
    if (left) await print(`The sessions in ${left} stay there. Bring them along with "turnkeep import".`)
  })

const uninstallCommand = new Command('uninstall')
  .description("write the sessions back as dsh's own logs, and remove the plugin")
  .addHelpText('after', examples('dsh uninstall'))
  .action(async (_, command: Command) => {
    const [home, location] = [resolve(dshHome()), namedStore(command)]
    const returned = await withProgress((onProgress) => uninstall(home, { location, tell: note, onProgress }))
    for (const { results, kept, location, logs } of returned) {
      await reportTransfer(results, { verb: 'written back', location: logs })
      if (kept) await print(`The files that were replaced are in ${kept}.`)
      await print(`The store ${location} is kept.`)
    }
    await print(`dsh uses its own store in ${home}.`)
  })

export default new Command('dsh')
  .description("switch dsh's session store to turnkeep, or back; the home is DSH_HOME, else ~/.dsh")
  .addHelpText('after', examples('dsh install', 'dsh uninstall'))
  .addCommand(installCommand)
  .addCommand(uninstallCommand)
