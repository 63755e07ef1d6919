// On cue, opens the store and stores a session. Says 'stored', or the code of the error.
import { openStore } from '../../../src/open.ts'
import { event, storeSession } from '../events.ts'
import { cue, input, say } from './parent.ts'

say('ready')
await cue()
const store = await openStore(input.location, input.options)
await storeSession(store, input.id, [event(0, { data: process.pid })]).then(
  () => say('stored'),
  (error) => say(error.code),
)
await store.close()
