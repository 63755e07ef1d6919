import { startChild } from '../support/child.ts'

export const CAP_MIB = 512

/**
 * Runs a script that is stopped at a heap of 512 MiB, or at `seconds` of CPU time, however busy the machine. The
 * kernel's limits on memory count what V8 only reserves, so a script that also holds buffers reports its own peak.
 */
export function runCapped(script, input, seconds) {
  const limits = `ulimit -c 0 && ulimit -t ${seconds} && NODE_OPTIONS=--max-old-space-size=${CAP_MIB} "$@"; exit $?`
  return startChild(script, input, ['sh', '-c', limits, 'sh']).rest()
}
