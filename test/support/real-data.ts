import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

/** Real logs and databases that are not part of the repository. Copy a file before opening it for writing. */
export const realData = fileURLToPath(new URL('../../../shared/data/', import.meta.url))
export const hasRealData = existsSync(realData)
