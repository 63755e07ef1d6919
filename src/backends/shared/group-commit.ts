interface Waiting<Item, Result> {
  item: Item
  resolve(result: Result): void
  reject(error: unknown): void
}

/** A group this large starts at once, and a second may queue behind it: one is prepared while the other is written. */
const LARGE_GROUP = 32
/** Bounds the size of one commit, and how long it holds its locks. */
const LARGEST_GROUP = 1024

/**
 * Turns a function that commits many items into one that commits one. Items that arrive together, or while a
 * commit is under way, share the next commit and so its fsync. `commit` gives a result for each, in order.
 */
export function groupCommit<Item, Result>(
  commit: (items: Item[]) => Promise<Result[]>,
): (item: Item) => Promise<Result> {
  const waiting: Waiting<Item, Result>[] = []
  let running = 0
  let isScheduled = false

  async function run(): Promise<void> {
    const group = waiting.splice(0, LARGEST_GROUP)
    running++
    try {
      const results = await commit(group.map(({ item }) => item))
      for (const [index, { resolve }] of group.entries()) resolve(results[index] as Result)
    } catch (error) {
      for (const { reject } of group) reject(error)
    }
    running--
    if (waiting.length > 0) schedule()
  }

  function runIfDue(): void {
    isScheduled = false
    if (running === 0 ? waiting.length > 0 : running === 1 && waiting.length >= LARGE_GROUP / 2) void run()
  }

  function schedule(): void {
    if (isScheduled) return
    isScheduled = true
    // A tick queued from a microtask runs after all microtasks, so writers that were just answered join in.
    queueMicrotask(() => process.nextTick(runIfDue))
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject })
      if (running === 0 && waiting.length >= LARGE_GROUP) void run()
      else schedule()
    })
}
