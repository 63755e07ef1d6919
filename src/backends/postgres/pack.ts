import type { Block } from '../../codec/encode.ts'

/** Lays blocks end to end for the function `unpack_blocks`. Gives the places of each list, and the bytes of all. */
export function pack(lists: readonly (readonly Block[])[]) {
  let size = 0
  const places = lists.map((blocks) =>
    blocks.map(({ start, bytes }) => {
      const at = size
      size += bytes.length
      return { start, at, size: bytes.length }
    }),
  )
  const bytes = lists.flatMap((blocks) => blocks.map((block) => block.bytes))
  return { places, packed: Buffer.concat(bytes, size) }
}
