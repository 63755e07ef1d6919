// What a file in cases/ provides: `export async function run(setting: Setting): Promise<Row[]>`.
// Each case runs in a process of its own, so that none inherits another's heap or threads.

export interface Setting {
  /** For `loadCorpus`. Undefined for the generated corpus. */
  corpus: string | undefined
  /** An empty folder on the disk under test. It is removed afterwards. */
  folder: string
  /** How often to repeat a timing, taking turns between contenders. Report the median. */
  rounds: number
}

export interface Row {
  work: string
  unit: string
  /** By contender, ours first. */
  figures: Record<string, number>
  /** How many times better ours is than the contender that it is held against. */
  lead?: { times: number; over: string; atLeast?: number }
  /** A goal for the first figure. */
  atMost?: number
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]
}

/** Milliseconds that `work` takes, starting from a collected heap. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  globalThis.gc?.()
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** A row of medians, where less is better, from samples that were taken in turns. The lead is the median ratio. */
export function compared(
  work: string,
  unit: string,
  samples: Record<string, number[]>,
  over: string,
  atLeast?: number,
): Row {
  const [ours] = Object.values(samples)
  const figures = Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]))
  return {
    work,
    unit,
    figures,
    lead: { times: median(samples[over].map((value, at) => value / ours[at])), over, atLeast },
  }
}
