import { Socket } from 'node:net'
import { isMainThread, parentPort, type Worker, workerData } from 'node:worker_threads'
import { MiB } from '../model/limits.ts'
import { type Answer, type Call, Caller, type Handler, respond } from './calls.ts'
import { frame, onFrames } from './frames.ts'
import { FIRST_THREAD_PIPE } from './helper-pipes.ts'
import { programText } from './programs.ts'
import { startWorker } from './start-worker.ts'
import { holdYoungGenerationAt } from './young-generation.ts'

/** As much as `startWorker` gives the helper's other threads. */
const MAIN_YOUNG_BYTES = 8 * MiB
const LOOK_EVERY_READS = 32

/** An object on another thread or in the helper, as its caller sees it. */
export type Remote<Api> = {
  [Name in keyof Api]: Api[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never
}

/** A thread of this process that runs one of `src/programs`, and answers calls. */
export class Thread {
  readonly #worker: Worker
  readonly #caller: Caller

  constructor(program: string) {
    const worker = startWorker(programText(program))
    this.#worker = worker
    this.#caller = new Caller(worker, (call) => worker.postMessage(call))
    worker.on('message', (answer: Answer) => this.#caller.receive(answer))
    worker.on('error', (error: Error) => this.#caller.die(error))
    worker.on('exit', () => this.#caller.die(new Error('its worker thread has stopped')))
    worker.unref()
  }

  get isAlive(): boolean {
    return this.#caller.isAlive
  }

  call(method: string, args: unknown[]): Promise<unknown> {
    return this.#caller.call(method, args)
  }

  stop(): void {
    this.#caller.die(new Error('its worker thread was stopped'))
    void this.#worker.terminate()
  }
}

/** Presents `call` as an object with a method for each name. */
export function remote<Api>(call: (method: string, args: unknown[]) => Promise<unknown>): Remote<Api> {
  return new Proxy({} as Remote<Api>, {
    get: (_, method) => (method === 'then' ? undefined : (...args: unknown[]) => call(method as string, args)),
  })
}

/** A program's side of its calls, on a thread of the host or of the helper. */
export function serve(handle: Handler): void {
  if (isMainThread) {
    const pipe = servePipe(FIRST_THREAD_PIPE, handle)
    let reads = 0
    pipe.on('data', function look() {
      if (++reads % LOOK_EVERY_READS === 0 && holdYoungGenerationAt(MAIN_YOUNG_BYTES)) pipe.off('data', look)
    })
  } else if (workerData.pipe === undefined) {
    parentPort?.on('message', (call: Call) => respond(call, handle, (answer) => parentPort?.postMessage(answer)))
  } else {
    servePipe(workerData.pipe, handle)
    // The keeper has only one thing to say: that the host is exiting.
    parentPort?.on('message', () => process.exit())
  }
}

export function servePipe(fd: number, handle: Handler): Socket {
  const pipe = new Socket({ fd, readable: true, writable: true })
  // A pipe fails when the host has gone, and the helper ends on that.
  pipe.on('error', () => {})
  onFrames<Call>(pipe, (call) => respond(call, handle, (answer) => pipe.write(frame(answer))))
  return pipe
}
