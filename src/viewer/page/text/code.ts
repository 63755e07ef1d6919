import hljs from 'highlight.js/lib/core'
import bash from 'highlight.js/lib/languages/bash'
import c from 'highlight.js/lib/languages/c'
import cpp from 'highlight.js/lib/languages/cpp'
import csharp from 'highlight.js/lib/languages/csharp'
import css from 'highlight.js/lib/languages/css'
import diff from 'highlight.js/lib/languages/diff'
import go from 'highlight.js/lib/languages/go'
import ini from 'highlight.js/lib/languages/ini'
import java from 'highlight.js/lib/languages/java'
import javascript from 'highlight.js/lib/languages/javascript'
import json from 'highlight.js/lib/languages/json'
import kotlin from 'highlight.js/lib/languages/kotlin'
import markdown from 'highlight.js/lib/languages/markdown'
import php from 'highlight.js/lib/languages/php'
import powershell from 'highlight.js/lib/languages/powershell'
import python from 'highlight.js/lib/languages/python'
import ruby from 'highlight.js/lib/languages/ruby'
import rust from 'highlight.js/lib/languages/rust'
import sql from 'highlight.js/lib/languages/sql'
import swift from 'highlight.js/lib/languages/swift'
import typescript from 'highlight.js/lib/languages/typescript'
import xml from 'highlight.js/lib/languages/xml'
import yaml from 'highlight.js/lib/languages/yaml'
import { escaped } from './html.tsx'

/** Longer code is shown plain, since some grammars take far more than linear time. */
const MOST_CHARACTERS = 40_000

// First come those that others embed, then the most common.
// biome-ignore format: a list of names reads best on few lines.
const unregistered = Object.entries({
  xml, css, javascript, typescript, bash, json, python, diff, markdown, ruby, yaml, ini, sql, go, rust, c, cpp, csharp,
  java, kotlin, php, powershell, swift,
})

hljs.registerAliases(['shell', 'console'], { languageName: 'bash' })

/** Registering all would hold up the first transcript, and a grammar tells its other names only when it is registered. */
function hasGrammar(language: string): boolean {
  while (!hljs.getLanguage(language)) {
    const next = unregistered.shift()
    if (!next) return false
    hljs.registerLanguage(...next)
  }
  return true
}

/** `language` is a name or a file's extension. */
export function highlighted(code: string, language = ''): string {
  if (!language || code.length > MOST_CHARACTERS || !hasGrammar(language)) return escaped(code)
  return hljs.highlight(code, { language, ignoreIllegals: true }).value
}
