import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8'

/**
 * Stops the growth of V8's young generation if it has this size, and says whether it has. A running V8 takes no limit
 * for it, and one given at its start would void Node's cache of compiled code. The order holds for the whole process.
 */
export function holdYoungGenerationAt(bytes: number): boolean {
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')
  if ((young?.space_size ?? 0) < bytes) return false
  setFlagsFromString('--semi-space-growth-factor=1')
  return true
}
