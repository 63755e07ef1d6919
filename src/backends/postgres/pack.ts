import type { Block } from '../../codec/encode.ts'

/** An array of numbers or UUIDs, as a value. The driver would quote and escape each, which costs far more. */
export function plainArray(items: readonly (number | string)[]): string {
  return `{${items.join()}}`
}

/** Blocks as the three values that the function `unpack_blocks` takes. */
export function pack(blocks: readonly Block[]): [starts: string, edges: string, packed: Buffer] {
  let size = 0
  const edges = [0]
  for (const { bytes } of blocks) {
    size += bytes.length
    edges.push(size)
  }
  const bytes = blocks.map((block) => block.bytes)
  return [plainArray(blocks.map(({ start }) => start)), plainArray(edges), Buffer.concat(bytes, size)]
}
