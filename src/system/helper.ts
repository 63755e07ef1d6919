import { type ChildProcess, spawn } from 'node:child_process'
import type { Socket } from 'node:net'
import { parse } from 'node:path'
import { messageOf, TurnkeepError } from '../model/errors.ts'
import { type Answer, type Call, Caller, respond } from './calls.ts'
import { frame, onFrames } from './frames.ts'
import { CONTROL_PIPE, FIRST_THREAD_PIPE, QUESTION_PIPE } from './helper-pipes.ts'
import { programText } from './programs.ts'

/** Node's own way to run its input, `-`, starts later. */
const RUN_INPUT = "eval(require('node:fs').readFileSync(0, 'utf8'))"
const FLAGS = ['--input-type=commonjs', '--disable-warning=ExperimentalWarning', '-e', RUN_INPUT, 'turnkeep-helper']
const KEPT_OUTPUT = 2000

type Answerer = (question: never) => unknown

/**
 * A child process of the host, which runs some of `src/programs`. It holds what the host must not: a process loses
 * its POSIX locks on a file when any of its code closes any descriptor of that file. It also can be killed in the
 * middle of a query. It ends when the host does, and keeps the host alive only while a call is under way.
 */
export class Helper {
  /** What to do when the process has died or was stopped. */
  readonly afterDeath = new Set<() => void>()
  readonly #child: ChildProcess
  readonly #control: Caller
  readonly #threads = new Map<number, Caller>()
  #output = ''
  #hasProgram = false

  constructor(threadCount: number, answer?: Answerer) {
    const child = spawnHelper(threadCount)
    this.#child = child
    child.on('exit', (code, signal) => this.#die(`ended with ${signal ?? `exit code ${code}`}`))
    child.unref()
    for (const pipe of child.stdio as (Socket | null)[]) pipe?.on('error', () => {}).unref()
    child.stderr?.on('data', (text) => {
      this.#output = (this.#output + text).slice(-KEPT_OUTPUT)
    })
    this.#control = this.#callerOn(CONTROL_PIPE)
    const questions = this.#pipe(QUESTION_PIPE)
    const ask = (_: string, [question]: unknown[]) => answer?.(question as never)
    onFrames<Call>(questions, (call) => respond(call, ask, (reply) => questions.write(frame(reply))))
  }

  get isAlive(): boolean {
    return this.#control.isAlive
  }

  /** The keeper: the thread that holds the locks. */
  get control(): Caller {
    if (!this.#hasProgram) this.#runOnMainThread('keeper')
    return this.#control
  }

  /** The helper's thread with this index. The first use starts `program` on it. */
  thread(index: number, program: string): Caller {
    if (!this.isAlive) return this.#control
    let thread = this.#threads.get(index)
    if (!thread) {
      thread = this.#callerOn(FIRST_THREAD_PIPE + index)
      this.#threads.set(index, thread)
      if (index === 0 && !this.#hasProgram) this.#runOnMainThread(program)
      else {
        this.control
          .call('startThread', [programText(program), FIRST_THREAD_PIPE + index])
          .catch((error) => this.#die(`could not start a thread (${messageOf(error)})`))
      }
    }
    return thread
  }

  stop(): void {
    this.#die('was stopped')
  }

  /** What is needed first runs there, since any other thread can only begin to start once that one has. */
  #runOnMainThread(program: string): void {
    this.#hasProgram = true
    const keeper = program === 'keeper' ? '' : `globalThis.keeperText = ${JSON.stringify(programText('keeper'))}`
    const scripts = [keeper, programText('helper'), programText(program)]
    this.#child.stdin?.end(scripts.map((script) => `;(() => {\n${script}\n})()`).join('\n'))
  }

  #pipe(fd: number): Socket {
    return (this.#child.stdio as unknown[])[fd] as Socket
  }

  #callerOn(fd: number): Caller {
    const pipe = this.#pipe(fd)
    const caller = new Caller(pipe, (call) => pipe.write(frame(call)))
    onFrames<Answer>(pipe, (answer) => caller.receive(answer))
    // The calls under way fail on `exit`, which says why, and by when the locks are free. The host must live to see it.
    pipe.on('close', () => {
      this.#child.ref()
      this.#child.kill('SIGKILL')
    })
    return caller
  }

  #die(how: string): void {
    if (!this.isAlive) return
    this.#child.kill('SIGKILL')
    const message = `turnkeep's helper process ${how}. What was acknowledged is safe. Try again, and open again the sessions that you were writing.`
    const error = new TurnkeepError('STORAGE_FAILED', message, this.#output ? { cause: new Error(this.#output) } : {})
    for (const caller of [this.#control, ...this.#threads.values()]) caller.die(error)
    for (const finish of this.afterDeath) finish()
  }
}

function spawnHelper(threadCount: number): ChildProcess {
  const refusal = (why: string, cause?: unknown) =>
    new TurnkeepError('STORAGE_FAILED', `turnkeep could not start its helper process: ${why}.`, { cause })
  // A program that is its own Node ignores the flags and runs itself again. That must not go on without end.
  if (process.env.TURNKEEP_HELPER) throw refusal(`${process.execPath} does not run as Node`)
  // NODE_OPTIONS and its kin would load the host's debugger, coverage and instrumentation into the helper.
  const inherited = Object.entries(process.env).filter(([name]) => !/^NODE_/i.test(name))
  let child: ChildProcess
  try {
    child = spawn(process.execPath, FLAGS, {
      env: { ...Object.fromEntries(inherited), ELECTRON_RUN_AS_NODE: '1', TURNKEEP_HELPER: '1' },
      // A folder that is some process's working directory cannot be unmounted, nor on Windows removed.
      cwd: parse(process.execPath).root,
      // A signal to the host's process group, such as Ctrl+C, must leave the host a helper to flush through.
      detached: true,
      windowsHide: true,
      // On Windows, only an overlapped pipe can be written while a read waits, and only a plain one can block.
      stdio: ['pipe', 'ignore', 'pipe', 'overlapped', 'pipe', ...Array<'overlapped'>(threadCount).fill('overlapped')],
    })
  } catch (cause) {
    throw refusal(messageOf(cause), cause)
  }
  child.on('error', () => {})
  if (child.pid !== undefined) return child
  throw refusal(`${process.execPath} is gone, or the limit on processes or open files is reached`)
}

/** Runs one of `src/programs` in a helper of its own, which `stop` kills. `answer` replies to its `askHost`. */
export function startHelper(program: string, answer?: Answerer) {
  const helper = new Helper(1, answer)
  const thread = helper.thread(0, program)
  return { call: (method: string, args: unknown[]) => thread.call(method, args), stop: () => helper.stop() }
}
