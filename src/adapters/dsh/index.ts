// dsh loads this module as a Cordis plugin. Both imports must be the host's own copies.
import { SESSION_FORMAT_VERSION } from '@deepseek-ai/dsh-session'
import * as persistence from '@deepseek-ai/dsh-session-persistence'
import { type Plugin, pluginFor } from './plugin.ts'

// Not a literal: only hosts with the handle contract have this package.
const CATALOG: string = '@deepseek-ai/dsh-session-format-catalog'

const plugin: Plugin = pluginFor({ persistence, version: SESSION_FORMAT_VERSION, loadCatalog: () => import(CATALOG) })

export default plugin
