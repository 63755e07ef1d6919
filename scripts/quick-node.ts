// The long campaign starts tens of thousands of processes. These start from a snapshot, and run the built package.
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const PRELOAD = fileURLToPath(new URL('quick-node.cjs', import.meta.url))
const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`

/** Makes a script in `folder` that stands in for Node. Some builds of Node come without a snapshot of their own. */
export function makeQuickNode(folder: string): string {
  const [snapshot, script] = [join(folder, 'node.blob'), join(folder, 'node')]
  writeFileSync(join(folder, 'empty.cjs'), '')
  execFileSync(process.execPath, ['--snapshot-blob', snapshot, '--build-snapshot', 'empty.cjs'], { cwd: folder })
  const command = [process.execPath, '--snapshot-blob', snapshot, '--require', PRELOAD].map(quoted).join(' ')
  writeFileSync(script, `#!/bin/sh\nQUICK_NODE=${quoted(script)} exec ${command} "$@"\n`, { mode: 0o700 })
  return script
}
