import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { quote, TurnkeepError } from '../../../model/errors.ts'
import { invalid } from '../../../model/validate.ts'
import { openStore } from '../../../open.ts'
import { backed } from '../../../store/backed-store.ts'
import type { Store } from '../../../store/store.ts'
import type { OnProgress } from '../../../transfer/results.ts'
import { type Settings, settingsOf } from '../config.ts'
import { isForDsh } from '../headers.ts'
import { aloneIn, runningIn } from '../home-locks.ts'
import { isInPlace, openWithLogs, storeExists } from '../open-with-logs.ts'
import { packageFolder, patchIn, profilesWithBundle, removeBundle } from './home.ts'
import { type WrittenBack, writeBack } from './write-back.ts'

export interface UninstallOptions {
  /** In place of the one in the plugin's config. */
  location?: string
  tell(message: string): void
  onProgress?: OnProgress
}

export interface Returned extends WrittenBack {
  location: string
  logs: string
}

/** Writes the sessions back, and only then takes the plugin out of the home and its profiles. The store stays. */
export async function uninstall(home: string, options: UninstallOptions): Promise<Returned[]> {
  if (!existsSync(home)) throw invalid(`There is no dsh home at ${home}. Name it with DSH_HOME.`, { location: home })
  return aloneIn(home, async () => {
    // It would go on writing to a store that the next dsh does not read.
    const running = await runningIn(home)
    if (running.length === 0) return switchBack(home, options)
    const message = `dsh is running in ${home}, as ${running.join(' and ')}. Stop dsh, and run this again.`
    throw new TurnkeepError('SESSION_OWNED', message, { location: home })
  })
}

async function switchBack(home: string, { location, tell, onProgress }: UninstallOptions): Promise<Returned[]> {
  const own = await patchIn(home)
  const profiles = await profilesWithBundle(home)
  const patches = await Promise.all(profiles.map(({ folder }) => patchIn(folder)))
  // The home's patch comes last in dsh, so its config wins.
  const stores = new Map<string, Settings>()
  for (const { patch } of patches.length > 0 ? patches : [own]) {
    const config = own.patch.config(location) ?? patch.config(location)
    const settings = settingsOf({ ...config, location: location ?? config?.location }, home)
    stores.set(settings.location, settings)
  }
  const compression = own.patch.stock('compression') === 'none' ? 'none' : undefined
  const returned: Returned[] = []
  for (const settings of stores.values()) {
    // A mistyped location must not pass for a store without sessions, and opening read-only refuses it.
    if (location !== undefined) await (await openStore(settings.location, { readOnly: true })).close()
    if (!(await storeExists(settings.location)) || (await isInPlace(settings))) continue
    const store = await openWithLogs(settings, tell)
    try {
      await checkIdle(store)
      const written = await writeBack(store, settings, { compression, onProgress })
      returned.push({ ...written, location: store.location, logs: settings.logs })
    } finally {
      await store.close()
    }
  }
  for (const { patch, save } of [own, ...patches]) {
    patch.uninstall()
    await save()
  }
  for (const profile of profiles) await removeBundle(profile)
  await rm(packageFolder(home), { recursive: true, force: true })
  return returned
}

/** Another home may share the store. */
async function checkIdle(store: Store): Promise<void> {
  for (const { header } of (await store.list()).sessions) {
    const owner = isForDsh(header) && (await backed(store).use((backend) => backend.owner(header.id)))
    if (!owner) continue
    const message = `Session ${quote(header.id)} is being written by ${owner}. Stop dsh, and run this again.`
    throw new TurnkeepError('SESSION_OWNED', message, { session: header.id, location: store.location })
  }
}
