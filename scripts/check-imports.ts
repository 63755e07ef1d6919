// Fails if an import in src/, or in the folder given, points up the layers.
import { readdirSync, readFileSync } from 'node:fs'
import { join, sep } from 'node:path'
import { importFaults } from './import-rules.ts'

const root = process.argv[2] ?? join(import.meta.dirname, '../src')
const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'))
const faults = files.flatMap((file) => importFaults(file.replaceAll(sep, '/'), readFileSync(join(root, file), 'utf8')))

for (const fault of faults) console.error(fault)
if (faults.length > 0) process.exitCode = 1
else console.log(`The imports of ${files.length} files point down.`)
