import type { SessionHeader } from '../model/types.ts'

/** Deeper forks are drawn at this depth, so that a long chain still fits a line. */
const DEEPEST = 6

/** Puts each fork under its parent, with the lines that lead to it. A family is where its first member was. */
export function forkTree<Row>(rows: readonly Row[], headerOf: (row: Row) => SessionHeader): [prefix: string, Row][] {
  const byId = new Map(rows.map((row) => [headerOf(row).id, row]))
  const forks = Map.groupBy(rows, (row) => headerOf(row).parentSession)
  const placed = new Set<Row>()

  // Headers may name each other as parents.
  function rootOf(row: Row): Row {
    const line = new Set<Row>()
    let root = row
    for (
      let next: Row | undefined = row;
      next && !line.has(next);
      next = byId.get(headerOf(next).parentSession ?? '')
    ) {
      line.add(next)
      root = next
    }
    return root
  }

  const tree: [string, Row][] = []
  for (const first of rows) {
    const pending = placed.has(first) ? [] : [{ row: rootOf(first), prefix: '', indent: '' }]
    for (let next = pending.pop(); next; next = pending.pop()) {
      const { row, prefix, indent } = next
      placed.add(row)
      tree.push([prefix, row])
      const children = (forks.get(headerOf(row).id) ?? []).filter((child) => !placed.has(child))
      for (const [index, child] of children.toReversed().entries()) {
        const [branch, below] = index === 0 ? ['└ ', '  '] : ['├ ', '│ ']
        pending.push({ row: child, prefix: indent + branch, indent: (indent + below).slice(0, 2 * (DEEPEST - 1)) })
      }
    }
  }
  return tree
}
