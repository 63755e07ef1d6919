// Creates or deletes the session "s", and says the code of each failure until that has worked.
import { openStore } from '../../../src/index.ts'
import { input, say } from './parent.ts'

for (let tries = 0; tries < 5; tries++) {
  try {
    await using store = await openStore(input.location)
    if (input.call === 'delete') await store.delete('s')
    else if (!(await store.stat('s')))
      await store.append('s', [{ type: 'note', seq: 0, time: 1, data: {} }], { header: {} })
    break
  } catch ({ code }) {
    // A delete may fail after the log has gone.
    if (input.call === 'delete' && code === 'SESSION_NOT_FOUND') break
    say({ code })
  }
}
