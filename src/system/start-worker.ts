import { Worker } from 'node:worker_threads'

/** Runs a program's text on a new thread. With `pipe`, the program serves that descriptor, and not its parent. */
export function startWorker(text: string, pipe?: number): Worker {
  return new Worker(text, {
    eval: true,
    workerData: { pipe },
    // The parent's flags are not inherited: some, such as --input-type, stop a worker from starting.
    execArgv: ['--disable-warning=ExperimentalWarning'],
    // Left alone, V8 lets each thread gather over 100 MB of garbage. The helper's keep less alive than a seal does.
    resourceLimits: { maxYoungGenerationSizeMb: pipe === undefined ? 24 : 12 },
  })
}
