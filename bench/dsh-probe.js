// A Cordis plugin that keeps, in a file, the milliseconds for which dsh has been waiting for its session store.
import { writeFileSync } from 'node:fs'

export const inject = ['sessionPersistence']

export function apply(ctx, { file }) {
  const store = ctx.sessionPersistence[Symbol.for('cordis.original')]
  let [waiting, since, total] = [0, 0, 0]
  for (const method of ['list', 'inspect', 'readFrom']) {
    const call = store[method]
    store[method] = async (...args) => {
      if (waiting++ === 0) since = performance.now()
      try {
        return await call(...args)
      } finally {
        if (--waiting === 0) total += performance.now() - since
        writeFileSync(file, String(total))
      }
    }
  }
}
