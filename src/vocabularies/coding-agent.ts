// What the vocabularies of Claude Code, Codex and pi have in common.
import { isWindowsPath } from '../model/directories.ts'
import type { SessionEvent, SessionHeader, Summary } from '../model/types.ts'
import { type Item, isPrompt } from '../transcript/items.ts'
import { type AgentFiles, agentFileOf } from './agent-files.ts'
import { unknownVocabulary } from './unknown.ts'
import type { ReadTypes, Vocabulary } from './vocabulary.ts'

const MAX_TITLE_LENGTH = 120
/** A prompt such as `/model` says nothing of the session. */
const BARE_COMMAND = /^\/[\w-]+\s*$/
/** Where a title came from. A later source here replaces the title of an earlier one. */
const TITLE_SOURCES = ['guess', 'prompt', 'agent', 'user'] as const

/** The start of a text, on one line. Undefined if it is no text, or blank. */
export function asTitle(text: unknown): string | undefined {
  if (typeof text !== 'string') return undefined
  const start = text.trim().slice(0, MAX_TITLE_LENGTH * 8)
  const characters = [...start.replace(/\s+/g, ' ')]
  return characters.length > MAX_TITLE_LENGTH
    ? `${characters.slice(0, MAX_TITLE_LENGTH).join('')}…`
    : characters.join('') || undefined
}

/** Whether a title from this source would replace the summary's. Of prompts, only the first counts. */
export function takesTitle(summary: Summary | undefined, source: (typeof TITLE_SOURCES)[number]): boolean {
  const lead = TITLE_SOURCES.indexOf(source) - (TITLE_SOURCES as readonly unknown[]).indexOf(summary?.titleSource)
  return lead > 0 || (lead === 0 && source !== 'prompt')
}

export function titled(summary: Summary | undefined, text: unknown, titleSource: (typeof TITLE_SOURCES)[number]) {
  const title = takesTitle(summary, titleSource) ? asTitle(text) : undefined
  const isSame = title === summary?.title && titleSource === summary?.titleSource
  return title === undefined || isSame ? summary : { ...summary, title, titleSource }
}

/** Titles a session by the name that its user gave it, or else by its first prompt. */
export function titleFold(itemsOf: (event: SessionEvent) => Item[], titleType: string): Vocabulary['summaryAfter'] {
  return (events, before) => {
    let summary = before
    for (const event of events) {
      for (const item of event.type === titleType || takesTitle(summary, 'prompt') ? itemsOf(event) : []) {
        if (item.kind === 'title') summary = titled(summary, item.title, 'user')
        else if (isPrompt(item)) summary = titled(summary, item.text, BARE_COMMAND.test(item.text) ? 'guess' : 'prompt')
      }
    }
    return summary
  }
}

/** The events of these types from the last compaction on. */
export async function sinceCompaction(
  read: ReadTypes,
  types: readonly string[],
  isCompaction: (event: SessionEvent) => boolean,
): Promise<SessionEvent[]> {
  const events: SessionEvent[] = []
  for await (const page of read(types)) {
    for (const event of page) {
      if (isCompaction(event)) events.length = 0
      events.push(event)
    }
  }
  return events
}

/** For PowerShell if a path in it is one of Windows, and else for a POSIX shell. */
function commandFor(files: AgentFiles, header: SessionHeader, home?: string): string | undefined {
  const file = agentFileOf(header)
  const paths = [header.cwd, home].filter((path) => path !== undefined)
  if (!file || /\p{Cc}/u.test(paths.join('') + file.resumeId)) return undefined
  const isWindows = paths.some(isWindowsPath)
  const quoted = (word: string) =>
    /^[\w/][\w/.-]*$|^--\w+$/.test(word)
      ? word
      : `'${isWindows ? word.replace(/['‘’‚‛]/g, '$&$&') : word.replaceAll("'", "'\\''")}'`
  const setting =
    home && (isWindows ? `$env:${files.homeVariable}=${quoted(home)}; ` : `${files.homeVariable}=${quoted(home)} `)
  const move = header.cwd && `cd ${quoted(header.cwd)}${isWindows ? ';' : ' &&'} `
  return `${move ?? ''}${setting ?? ''}${files.resumeWords(file.resumeId).map(quoted).join(' ')}`
}

export function codingAgent(files: AgentFiles): Vocabulary {
  return {
    ...unknownVocabulary,
    files,
    resumeCommand: (header, home) => commandFor(files, header, home),
    // The agent finds a session by the directory that its records name, and they stay as they are.
    isRelocatable: false,
    ownsSubagents: true,
    branchFields: (_, inherited) => ({ seedLength: inherited }),
  }
}
