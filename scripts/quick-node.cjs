// Loaded into each process that the script of quick-node.ts starts. Its helper then starts the same way.
process.execPath = process.env.QUICK_NODE

if (!process.env.TURNKEEP_HELPER) {
  const ROOT = new URL('../', require('node:url').pathToFileURL(__filename)).href
  require('node:module').registerHooks({
    resolve(specifier, context, next) {
      const isFromTest = specifier.startsWith('.') && context.parentURL?.startsWith(`${ROOT}test/`)
      const url = isFromTest ? new URL(specifier, context.parentURL).href : specifier
      if (!url.startsWith(`${ROOT}src/`)) return next(specifier, context)
      return next(url.replace(`${ROOT}src/`, `${ROOT}dist/`).replace(/\.ts$/, '.js'), context)
    },
  })
}
