import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { anchored } from '../config.ts'
import { PATCH_FILE, Patch } from './patch.ts'

/** The location that the home's patch gives the plugin, if it gives one. */
export function configuredLocation(home: string): string | undefined {
  const path = join(home, PATCH_FILE)
  const text = existsSync(path) ? readFileSync(path, 'utf8') : ''
  if (!text.includes('turnkeep') || !text.includes('location')) return undefined
  const location = new Patch(text, path).setting('location')
  return location && anchored(location, home)
}
