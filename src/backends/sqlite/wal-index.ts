// Reads SQLite's WAL index, the file `-shm`, through a descriptor that SQLite has open.
import { readSync } from 'node:fs'

/** `copied` and `begun` count the frames that checkpoints have copied, and have begun to copy. */
export const INDEX = { pageSize: 14, frames: 16, salt: 32, copied: 96, begun: 128, end: 132 }

export function bytesAt(fd: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length)
  readSync(fd, bytes, 0, length, position)
  return bytes
}
