// Compiles src/ into dist/, bundles the viewer's page, and replaces the files that would not survive a user's bundler.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { basename, join, resolve } from 'node:path'
import { build } from 'esbuild'

/** The library's dependencies that call `require`, which an app that is bundled as ESM does not have. */
const COMMONJS_IMPORT = /^(?:import|export) .* from ['"](?:pg|pg-[\w-]+|pgpass|yauzl)['"]/m
const FOR_NODE = { bundle: true, platform: 'node', target: 'node22', write: false, metafile: true, logLevel: 'warning' }
/** Loading node:crypto would be a tenth of the helper's start, and a read needs none of it. */
const LAZY_CRYPTO = ['createHash', 'hash', 'randomBytes', 'randomInt', 'randomUUID']
  .map((name) => `export const ${name} = (...args) => require('crypto').${name}(...args)`)
  .join('\n')

/** The licences of the packages that went into a bundle, as a comment that bundlers keep. */
function notices({ inputs }) {
  const folders = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [])
  const texts = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each))
    // A package without a file for it has its licence at the end of its README.
    const text = file
      ? readFileSync(join(folder, file), 'utf8')
      : (/^#+ *licen[cs]e\b(.*)/ims.exec(readFileSync(join(folder, 'README.md'), 'utf8'))?.[1] ?? '')
    return `${name} ${version} (${license})\n\n${text.trim()}`
  })
  return texts.length > 0 ? `/*! Bundled packages\n\n${texts.join('\n\n').replaceAll('*/', '* /')}\n*/\n` : ''
}

/** Each of src/programs becomes a string, which a thread or the helper runs. */
async function embedPrograms() {
  const entryPoints = readdirSync('src/programs').map((file) => `src/programs/${file}`)
  const { outputFiles, metafile } = await build({
    ...FOR_NODE,
    entryPoints,
    outdir: 'programs',
    format: 'cjs',
    minifyWhitespace: true,
    // The sources are modules, which are strict.
    banner: { js: "'use strict';" },
    logOverride: { 'empty-import-meta': 'error' },
    // A program starts no other by name: the helper gets the text of its threads from the host.
    plugins: [stub(/\/programs\.ts$/, 'export const programText = undefined'), stub(/^node:crypto$/, LAZY_CRYPTO)],
  })
  const texts = Object.fromEntries(outputFiles.map(({ path, text }) => [basename(path, '.js'), text]))
  const module = `const TEXTS = ${JSON.stringify(texts, null, 2)}\nexport const programText = (name) => TEXTS[name]\n`
  writeFileSync('dist/system/programs.js', notices(metafile) + module)
  rmSync('dist/programs', { recursive: true })
}

function stub(filter, contents) {
  return {
    name: 'stub',
    setup(plugin) {
      plugin.onResolve({ filter }, ({ path }) => ({ path: basename(path), namespace: filter.source }))
      plugin.onLoad({ filter: /^/, namespace: filter.source }, () => ({ contents }))
    },
  }
}

/** A `require` of one of Node's own modules becomes a call that works in any kind of module. */
const builtinsWithoutRequire = {
  name: 'builtins',
  setup(plugin) {
    plugin.onResolve({ filter: /^[^.]/ }, ({ path, kind }) =>
      kind === 'require-call' && isBuiltin(path) ? { path, namespace: 'builtin' } : undefined,
    )
    plugin.onLoad({ filter: /^/, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)})`,
    }))
  },
}

/** Puts the packages that a file imports into that file. Its imports of our own files stay. */
async function prebuild(file) {
  const unused = "throw Object.assign(new Error('not part of turnkeep'), { code: 'MODULE_NOT_FOUND' })"
  const ownFiles = {
    name: 'own files',
    setup: (plugin) =>
      plugin.onResolve({ filter: /^\.|^node:/ }, ({ importer, kind }) =>
        importer === resolve(file) && kind !== 'entry-point' ? { external: true } : undefined,
      ),
  }
  const { outputFiles, metafile } = await build({
    ...FOR_NODE,
    entryPoints: [file],
    format: 'esm',
    plugins: [ownFiles, stub(/^pg-(native|cloudflare)$/, unused), builtinsWithoutRequire],
  })
  writeFileSync(file, notices(metafile) + outputFiles[0].text)
}

/** The viewer's page with all its libraries, so that they are no dependencies of the package. */
async function bundlePage() {
  const outdir = 'dist/viewer/built'
  const entries = { app: 'main.tsx', chart: 'chart.ts', 'one-file': 'one-file.tsx' }
  const { outputFiles, metafile } = await build({
    entryPoints: Object.entries(entries).map(([out, file]) => ({ out, in: `src/viewer/page/${file}` })),
    outdir,
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    legalComments: 'none',
    write: false,
    metafile: true,
    logLevel: 'warning',
  })
  mkdirSync(outdir, { recursive: true })
  for (const { path, text } of outputFiles) {
    writeFileSync(path, notices(metafile.outputs[`${outdir}/${basename(path)}`]) + text)
  }
}

async function compile() {
  const [code] = await once(spawn('npx tsc', { stdio: 'inherit', shell: true }), 'exit')
  if (code !== 0) throw new Error('The source does not compile.')
}

await Promise.all([compile(), bundlePage()])
const importers = readdirSync('dist', { recursive: true })
  .map((name) => join('dist', name))
  .filter((file) => file.endsWith('.js') && COMMONJS_IMPORT.test(readFileSync(file, 'utf8')))
await Promise.all([embedPrograms(), ...importers.map(prebuild)])
