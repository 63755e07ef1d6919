interface Waiting<Item, Result> {
  item: Item
  resolve(result: Result): void
  reject(error: unknown): void
}

/**
 * Turns a function that commits many items into one that commits one. Items that arrive together, or while a
 * commit is under way, share the next commit and so its fsync. `commit` gives a result for each, in order.
 */
export function groupCommit<Item, Result>(
  commit: (items: Item[]) => Promise<Result[]>,
): (item: Item) => Promise<Result> {
  let waiting: Waiting<Item, Result>[] = []
  let isBusy = false

  async function run(): Promise<void> {
    const group = waiting
    waiting = []
    try {
      const results = await commit(group.map(({ item }) => item))
      for (const [index, { resolve }] of group.entries()) resolve(results[index] as Result)
    } catch (error) {
      for (const { reject } of group) reject(error)
    }
    isBusy = waiting.length > 0
    if (isBusy) schedule()
  }

  // A tick queued from a microtask runs after all microtasks, so writers that were just answered join in.
  const schedule = () => queueMicrotask(() => process.nextTick(run))

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject })
      if (isBusy) return
      isBusy = true
      schedule()
    })
}
