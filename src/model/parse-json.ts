// JSON text that turnkeep did not just write. A few kilobytes of zstd can stand for millions of brackets, on which
// `JSON.parse` runs out of memory before anything can look at the value.
import { MAX_DEPTH, MiB } from './limits.ts'

/** Leaves room for whatever wraps a value of `MAX_DEPTH` levels. SQLite's `json_valid` draws the same line. */
const MAX_LEVELS = 1000

/** Text that was not parsed, being far past a limit. The message completes a sentence that begins with its name. */
export class PastLimit extends RangeError {}

/** Counts brackets inside strings too, which makes it many times faster than parsing. */
function hasFewBrackets(text: string): boolean {
  let count = 0
  for (const bracket of '[{') {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1)) {
      if (++count > MAX_LEVELS) return false
    }
  }
  return true
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0
    while (text[at - backslashes - 1] === '\\') backslashes++
    if (backslashes % 2 === 0) return at
  }
  return text.length
}

function checkNesting(text: string): void {
  const closers: string[] = []
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (character === '"') at = closingQuote(text, at)
    else if (character === ']' || character === '}') closers.pop()
    else if ((character === '[' || character === '{') && closers.push(character === '[' ? ']' : '}') > MAX_LEVELS) {
      // After a lost quote, a string's brackets look like nesting. That is damage, and this throws for it.
      JSON.parse(text.slice(0, at + 1) + closers.reverse().join(''))
      throw new PastLimit(`nests deeper than ${MAX_DEPTH} levels`)
    }
  }
}

/** `JSON.parse`, which also throws `PastLimit`. The exact limits are for `findFlaw` to check on the value. */
export function parseJson(text: string, maxBytes = Infinity): ReturnType<typeof JSON.parse> {
  // Other programs may write more escapes and spaces than we do.
  if (text.length > 2 * maxBytes) throw new PastLimit(`is larger than ${maxBytes / MiB} MiB`)
  if (text.length > 2 * MAX_LEVELS && !hasFewBrackets(text)) checkNesting(text)
  return JSON.parse(text)
}

/** Undefined for text that is not JSON, or far past a limit. */
export function tryParseJson(text: string, maxBytes: number): unknown {
  try {
    return parseJson(text, maxBytes)
  } catch {
    return undefined
  }
}
