// On cue, adds numbered items to a session that others are adding to.
import { openAISession } from '../../src/adapters/openai/index.ts'
import { openStore } from '../../src/index.ts'
import { cue, input, say } from '../support/scripts/parent.ts'

const store = await openStore(input.location, input.options)
say('ready')
await cue()
for (const content of input.texts) await openAISession(store, 'chat').addItems([{ role: 'user', content }])
await store.close()
