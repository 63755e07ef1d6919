// A process that starts the plugin's store on DSH_HOME, as dsh does, and prints how many sessions it lists.
import { settingsOf } from '../../src/adapters/dsh/config.ts'
import { HostStore } from '../../src/adapters/dsh/host-store.ts'

const store = new HostStore(settingsOf())
console.log((await store.list()).length)
await store.close()
