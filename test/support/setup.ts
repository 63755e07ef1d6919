import fc from 'fast-check'

fc.configureGlobal({ seed: Number(process.env.TURNKEEP_SEED ?? 20_260_101) })
