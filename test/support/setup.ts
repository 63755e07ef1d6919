import fc from 'fast-check'

fc.configureGlobal({ seed: Number(process.env.TURNKEEP_SEED ?? 20_260_101) })

// See scripts/quick-node.ts.
process.execPath = process.env.TURNKEEP_QUICK_NODE ?? process.execPath
