// All that the CLI prints goes through here: results to stdout, everything else to stderr.
import { hasCode } from '../../model/errors.ts'
import { type Line, render, styled } from './text.ts'

const BATCH_CHARACTERS = 65_536

const closing = new AbortController()

/** Aborts when the reader has gone, as in `| head`. Printing then does nothing, so a change still runs to its end. */
export const outputClosed: AbortSignal = closing.signal

// A failed write to stdout reaches its callback too. For stderr, there is nowhere left to report it.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

export function isCapable(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== 'dumb'
}

export function renderFor(stream: NodeJS.WriteStream, line: Line): string {
  return render(line, isCapable(stream) && !process.env.NO_COLOR)
}

/** The terminal's columns. Into a pipe or a file, nothing is cut to fit. */
export function outputWidth(): number {
  return process.stdout.isTTY ? process.stdout.columns || 80 : Infinity
}

/** Resolves once the text is handed over, so a slow reader slows the command and nothing piles up. */
function write(text: string): Promise<void> {
  if (text === '' || outputClosed.aborted) return Promise.resolve()
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => {
      if (hasCode(error, 'EPIPE', 'ECONNRESET')) closing.abort()
      if (!error || outputClosed.aborted) resolve()
      else reject(new Error(`Could not write the output: ${error.message}.`, { cause: error }))
    })
  })
}

export function print(line: Line = ''): Promise<void> {
  return printLines([line])
}

export async function printLines(lines: Iterable<Line>): Promise<void> {
  let batch = ''
  for (const line of lines) {
    batch += `${renderFor(process.stdout, line)}\n`
    if (batch.length < BATCH_CHARACTERS) continue
    await write(batch)
    if (outputClosed.aborted) return
    batch = ''
  }
  await write(batch)
}

/** Part of a line, for text that streams in. `print` ends the line. */
export function printPart(part: Line): Promise<void> {
  return write(renderFor(process.stdout, part))
}

/** One JSON value a line. */
export function printJson(values: Iterable<unknown>): Promise<void> {
  return printLines(jsonLines(values))
}

function* jsonLines(values: Iterable<unknown>): Iterable<string> {
  for (const value of values) yield JSON.stringify(value)
}

/** A remark on stderr. */
export function note(line: Line): void {
  process.stderr.write(`${renderFor(process.stderr, line)}\n`)
}

/** Says that something failed, was damaged or was left out. The command goes on, and exits with 1. */
export function reportFailure(message: string): void {
  note([styled('turnkeep:', 'red'), ' ', message])
  process.exitCode = 1
}
