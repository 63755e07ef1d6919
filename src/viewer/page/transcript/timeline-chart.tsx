import type { Timeline, TimelineSlice } from '../../../reading/types.ts'
import { duration, moment } from '../format.ts'

const [TOP, HEIGHT] = [8, 18]
const SHARES = [
  ['modelMs', 'on-model'],
  ['toolMs', 'on-tool'],
  ['failedMs', 'on-failure'],
] as const
const MARK_NAMES = { prompt: 'A prompt', compaction: 'A compaction', crash: 'A crash' }
const NAMED_TOOLS = 3

export const nameOfSlice = ({ tool, time }: TimelineSlice) => `${tool ?? 'Model'}, ${moment(time)}`

function Slice({ slice, x }: { slice: TimelineSlice; x: number }) {
  const total = slice.modelMs + slice.toolMs + slice.failedMs || 1
  let y = TOP
  return SHARES.map(([share, name]) => {
    const height = (HEIGHT * slice[share]) / total
    y += height
    return (
      height > 0.01 && (
        <rect key={name} class={name} x={x} y={(y - height).toFixed(2)} width={1} height={height.toFixed(2)} />
      )
    )
  })
}

interface Props {
  timeline: Timeline
  /** The index of the slice that is being read. */
  now?: number
  hrefAt(seq: number): string
}

/** For the pointer. Whoever shows it gives the keyboard a way of its own. */
export function TimelineChart({ timeline: { slices, marks }, now, hrefAt }: Props) {
  // A crash shares its place with the prompt that follows it, and is drawn on top.
  const inOrder = marks.toSorted((a, b) => Number(b.kind === 'prompt') - Number(a.kind === 'prompt'))
  return (
    <svg viewBox={`0 0 ${slices.length} ${TOP + HEIGHT + 3}`} preserveAspectRatio="none" aria-hidden="true">
      {slices.map((slice, x) => (
        <a key={x} href={hrefAt(slice.seq)} tabindex={-1}>
          <title>{nameOfSlice(slice)}</title>
          <Slice slice={slice} x={x} />
        </a>
      ))}
      {inOrder.map(({ kind, seq, slice }) => (
        <a key={`${kind} ${seq}`} href={hrefAt(seq)} tabindex={-1}>
          <title>{MARK_NAMES[kind]}</title>
          <path class={`at-${kind}`} d={`M${slice + 0.5} 3v.01`} />
        </a>
      ))}
      {now !== undefined && <path class="now" d={`M${now + 0.5} ${TOP - 2}v${HEIGHT + 4}`} />}
    </svg>
  )
}

export function TimelineLegend({ timeline: { modelMs, tools, failedMs } }: { timeline: Timeline }) {
  const toolMs = tools.reduce((sum, { ms }) => sum + ms, 0)
  const longest = tools.slice(0, NAMED_TOOLS).map(({ name, ms }) => `${name} ${duration(ms)}`)
  return (
    <p class="legend">
      <span class="on-model">Model {duration(modelMs)}</span>
      {toolMs > 0 && (
        <span class="on-tool" title={longest.join('\n')}>
          Tools {duration(toolMs)} <i>({longest.join(', ')})</i>
        </span>
      )}
      {failedMs > 0 && <span class="on-failure">Failed {duration(failedMs)}</span>}
    </p>
  )
}
