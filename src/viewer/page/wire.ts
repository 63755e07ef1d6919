// What the server answers under /api, by path. Both sides are checked against it.
import type { Unreadable } from '../../model/types.ts'
import type {
  FoundSession,
  FoundSessions,
  SessionDescription,
  Timeline,
  TranscriptItem,
  TranscriptRange,
} from '../../reading/types.ts'

export interface Figures {
  calls: number
  inputTokens: number
  cacheReadTokens: number
  cacheWriteTokens: number
  outputTokens: number
  /** In US dollars. Absent if no call has a price. */
  cost?: number
  unpricedCalls: number
  unrecordedCalls: number
}

export interface SessionFigures extends Figures {
  id: string
  models: string[]
}

export interface Details {
  id: string
  /** Absent if the session is gone. */
  description?: SessionDescription
  children: FoundSession[]
}

export interface Hit {
  id: string
  seq: number
  time: number
  role: string
  title?: string
  snippet: string
  highlights: [number, number][]
}

export interface UsageReport {
  total: Figures
  days: (Figures & { day: string; model?: string })[]
  models: (Figures & { name?: string })[]
  projects: (Figures & { name?: string })[]
  tools: { name: string; calls: number; errors: number; medianMs?: number; totalMs: number }[]
  unreadable?: Unreadable[]
}

export interface Answers {
  sessions: FoundSessions & { ancestors: FoundSession[]; location: string }
  choices: { agents: string[]; directories: string[]; labels: string[] }
  details: Details[]
  figures: SessionFigures[]
  transcript: TranscriptRange
  surface: { items?: TranscriptItem[] }
  timeline: Timeline
  search: { hits: Hit[]; hasMore: boolean; unreadable?: Unreadable[] }
  usage: UsageReport
}

/** All that the page of `show --html` is made from. */
export interface WholeSession {
  description: SessionDescription
  figures?: SessionFigures
  timeline: Timeline
  range: Pick<TranscriptRange, 'items' | 'damage'>
  surface?: TranscriptItem[]
}
