import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { inject, onTestFinished } from 'vitest'
import { openForTest } from '../support/backends.ts'
import { scratch } from '../support/scratch.ts'
import { machineIn, until } from './real-host.ts'

/** A machine with stock dsh that goes when the test ends. */
export async function stockMachine() {
  const machine = await machineIn(scratch())
  onTestFinished(() => machine.close())
  return {
    ...machine,
    turnkeep: (...args) => machine.node([inject('cli'), ...args]),
    store: () => openForTest(join(machine.home, 'turnkeep.db'), { readOnly: true }),
    /** Leaves `web` inside a tool call. Gives a function that lets it finish, and gives the turn's reason. */
    async enterTool(web, id) {
      const [hold, started] = ['hold', 'started'].map((name) => join(machine.project, name))
      rmSync(started, { force: true })
      writeFileSync(hold, '')
      const end = await web.send(id, 'run: touch started; while [ -e hold ]; do sleep 0.1; done; echo let go')
      await until('the tool to start', () => existsSync(started))
      return () => {
        rmSync(hold)
        return end()
      }
    },
  }
}

export async function switchedMachine() {
  const machine = await stockMachine()
  await machine.turnkeep('dsh', 'install')
  return machine
}

/** What the user typed, up to the first `;`. */
export function promptsIn(events) {
  const typed = events.filter(({ type, data }) => type === 'user/message' && data.source.kind === 'user')
  return typed.map(({ data }) => data.content[0].text.split(';')[0])
}

export const endsIn = (events) => events.filter(({ type }) => type === 'turn/end').map(({ data }) => data.reason.kind)

/** The stored log, once `count` of its turns have ended. */
export function storedTurns(store, id, count) {
  return until(`${count} stored turns`, async () => {
    const events = (await store.stat(id)) ? await store.read(id) : []
    return endsIn(events).length >= count && events
  })
}
