import { inject } from 'vitest'
import { backends } from '../support/backends.ts'

/** `npm test` takes the two that dsh is most often given. `npm run test:dsh` takes all. */
export const dshBackends = backends.filter(({ name }) => inject('isThorough') || ['packed', 'postgres'].includes(name))
