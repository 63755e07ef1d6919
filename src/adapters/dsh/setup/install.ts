import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { quote } from '../../../model/errors.ts'
import { invalid } from '../../../model/validate.ts'
import { settingsOf } from '../config.ts'
import { checkStore } from '../open-with-logs.ts'
import { copyPackage } from './copy-package.ts'
import { packageFolder, patchIn, profilesWithBundle } from './home.ts'

const OWN_PACKAGE = join(import.meta.dirname, '../../../..')

/**
 * Makes turnkeep the store of every profile in `home`. Without a `location`, that of an earlier install stays.
 * Returns the home's own store, if it has one and `location` leaves it behind.
 */
export async function install(home: string, location?: string): Promise<string | undefined> {
  const [profile] = await profilesWithBundle(home)
  if (profile) {
    throw invalid(
      `The profile ${quote(profile.name)} has turnkeep from "dsh plugin add", and dsh cannot load it twice. Run "dsh plugin --profile NAME remove turnkeep" first; the sessions stay in the store.`,
    )
  }
  const { patch, save } = await patchIn(home)
  patch.install({ location, logs: patch.isInstalled ? undefined : patch.stock('root') })
  if (location !== undefined) await checkStore(settingsOf({ location }, home))
  // The package first: a patch that names a missing plugin would stop dsh from starting.
  await copyPackage(OWN_PACKAGE, packageFolder(home))
  await save()
  const own = settingsOf({}, home).location
  return location !== undefined && location !== own && existsSync(own) ? own : undefined
}
