// What dsh refuses to load. Pure, apart from the platform's idea of an absolute path.
import { isAbsolute } from 'node:path'
import { quote } from '../model/errors.ts'
import type { SessionEvent, SessionHeader } from '../model/types.ts'

const FORMATS = [0, 2, 3, 4]
const EVENT_KEYS = new Set(['type', 'seq', 'time', 'data', 'surfaceOp', 'sourceEventSeqs', 'ignorable'])

/** Those of dsh 0.1.0-rc.8. Later formats keep adding types, so theirs are not judged. */
const FORMAT_0_TYPES = new Set(
  Object.entries({
    agent: 'inbox/spliced',
    'agent-preset': 'selected',
    approval: 'asked decided policy',
    assistant: 'chunk message',
    command: 'done run',
    compaction: 'end prune start summary',
    feedback: 'record',
    goal: 'change',
    hook: 'invoked result',
    llm: 'retry retry-started',
    permission: 'preset',
    plan: 'mode',
    request: 'context header',
    sandbox: 'mode',
    schedule: 'change',
    session: 'end-seed title title-llm-request',
    steering: 'message',
    step: 'end start',
    subagent: 'descriptor',
    team: 'member message/delivered message/queued task',
    todo: 'write',
    tool: 'call code-dispatch code-dispatch-start result',
    'tool-workflow': 'agent-end agent-start run-end run-start',
    turn: 'end start',
    user: 'message',
    web: 'deepseek-search-llm-request',
  }).flatMap(([family, names]) => names.split(' ').map((name) => `${family}/${name}`)),
)

/** A clause that says why dsh on this machine will not load a session with this header, if it will not. */
export function headerRefusal({ vocabulary, version, cwd }: SessionHeader): string | undefined {
  if (vocabulary !== undefined) return `it has the vocabulary ${quote(vocabulary)}`
  if (!FORMATS.includes(version)) return `it has format ${version}, which no known dsh reads`
  if (!cwd || isAbsolute(cwd)) return undefined
  return `its cwd ${quote(cwd)} is not an absolute path on this system ("turnkeep relocate" changes it)`
}

/** The same for an event of a session that has this header. */
export function eventRefusal({ version }: SessionHeader, event: SessionEvent): string | undefined {
  for (const key in event) {
    if (!EVENT_KEYS.has(key) || (key === 'ignorable' && event[key] !== true)) {
      return `event ${event.seq} has the field ${quote(key)}`
    }
  }
  if (version !== 0 || event.ignorable || FORMAT_0_TYPES.has(event.type)) return undefined
  return `event ${event.seq} has the type ${quote(event.type)}, which dsh 0.1.0-rc.8 does not know and may not ignore`
}
