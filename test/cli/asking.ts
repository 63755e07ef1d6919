// A stand-in command that shows progress, then asks.
import { setTimeout } from 'node:timers/promises'
import { confirm } from '../../src/cli/terminal/confirm.ts'
import { withProgress } from '../../src/cli/terminal/progress.ts'

await withProgress(async (progress) => {
  progress('Working', 1, 2)
  await setTimeout(process.argv.includes('--slow') ? 100_000 : 120)
})
await confirm('Delete it?', { yes: process.argv.includes('--yes') }).then(
  () => console.log('Agreed'),
  (error) => console.log(error.message),
)
