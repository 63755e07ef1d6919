import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { settingsOf } from '../config.ts'
import { PATCH_FILE, Patch } from './patch.ts'

/** The plugin's store, if the home's patch has the plugin or gives it a location. */
export function configuredLocation(home: string): string | undefined {
  const path = join(home, PATCH_FILE)
  const text = existsSync(path) ? readFileSync(path, 'utf8') : ''
  if (!text.includes('turnkeep')) return undefined
  const patch = new Patch(text, path)
  const location = patch.setting('location')
  return location || patch.isInstalled ? settingsOf({ location }, home).location : undefined
}
