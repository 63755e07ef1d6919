// Compares the built package's public API with the report in api/. With --update, rewrites the report.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor'
import type { Command } from 'commander'
import { commands } from '../src/cli/commands.ts'

const root = join(import.meta.dirname, '..')
const manifest = join(root, 'package.json')

/** The declarations of an entry point, with those of every type that they name. */
function declarationsOf(entry: string): string[] {
  const folder = mkdtempSync(join(tmpdir(), 'turnkeep-api-'))
  try {
    const types = join(root, entry.replace(/\.js$/, '.d.ts'))
    const compilerOptions = { module: 'nodenext', target: 'esnext', types: ['node'], strict: true, skipLibCheck: true }
    const config = ExtractorConfig.prepare({
      configObject: {
        projectFolder: root,
        mainEntryPointFilePath: types,
        compiler: { overrideTsconfig: { compilerOptions, files: [types] } },
        apiReport: { enabled: true, reportFolder: folder, reportTempFolder: folder, includeForgottenExports: true },
        newlineKind: 'lf',
      },
      configObjectFullPath: undefined,
      packageJsonFullPath: manifest,
    })
    Extractor.invoke(config, {
      localBuild: true,
      // It would warn of each type that is named but not exported, and those are meant.
      messageCallback(message) {
        message.handled = true
      },
    })
    const [, code = ''] = readFileSync(join(folder, 'turnkeep.api.md'), 'utf8').split(/^```(?:ts)?\n/m)
    return code
      .replace(/^ *\/\/ .*\n/gm, '')
      .trim()
      .split('\n\n')
  } finally {
    rmSync(folder, { recursive: true })
  }
}

function usageOf(command: Command, parent = 'turnkeep'): string[] {
  const name = `${parent} ${command.name()}`
  const flags = command.options.map(({ flags, argChoices }) => `    ${[flags, ...(argChoices ?? [])].join(' ')}`)
  return [`${name} ${command.usage()}`, ...flags, ...command.commands.flatMap((child) => usageOf(child, name))]
}

const reports = new Map<string, string>()
const entries: Record<string, string> = JSON.parse(readFileSync(manifest, 'utf8')).exports
for (const [path, entry] of Object.entries(entries)) {
  if (!entry.endsWith('.js')) continue
  const own = declarationsOf(entry).filter((declaration) => !reports.get('index.txt')?.includes(declaration))
  reports.set(`${path.slice(2) || 'index'}.txt`, `${own.join('\n\n')}\n`)
}
const loaded = await Promise.all(Object.values(commands).map((load) => load()))
reports.set('cli.txt', `${loaded.flatMap(({ default: command }) => usageOf(command)).join('\n')}\n`)

const folder = join(root, 'api')
if (parseArgs({ options: { update: { type: 'boolean' } } }).values.update) {
  for (const [name, report] of reports) writeFileSync(join(folder, name), report)
}
const committed = new Map(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]))
for (const name of new Set([...reports.keys(), ...committed.keys()])) {
  if (reports.get(name) === committed.get(name)) continue
  console.error(`api/${name} differs from the build. If the change breaks no program, run "npm run api -- --update".`)
  process.exitCode = 1
}
