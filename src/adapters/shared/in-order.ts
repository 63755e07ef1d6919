import type { Store } from '../../store/store.ts'

const lastCalls = new Map<string, Promise<unknown>>()

/** Runs `work` once this process's earlier calls for the same session have settled, through whichever adapter. */
export function inOrder<T>(store: Store, id: string, work: () => Promise<T>): Promise<T> {
  const lane = `${store.location}\0${id}`
  const call = (lastCalls.get(lane) ?? Promise.resolve()).then(work)
  const leave = () => lastCalls.get(lane) === settled && lastCalls.delete(lane)
  const settled: Promise<unknown> = call.then(leave, leave)
  lastCalls.set(lane, settled)
  return call
}
