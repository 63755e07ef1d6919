// Runs one turn of the real Runner with a scripted model, says what the model was given, and waits to be killed.
import { Agent, Runner, setTracingDisabled, tool, Usage } from '@openai/agents'
import { openAISession } from '../../src/adapters/openai/index.ts'
import { openStore } from '../../src/index.ts'
import { cue, input, say } from '../support/scripts/parent.ts'

setTracingDisabled(true)

const requests = []
const model = {
  async getResponse(request) {
    requests.push(request.input)
    return { usage: new Usage(), output: input.replies[requests.length - 1] }
  },
}
const weather = tool({
  name: 'weather',
  description: 'The weather',
  parameters: { type: 'object', properties: {}, required: [], additionalProperties: false },
  execute: () => 'Sleet',
})
const session = openAISession(await openStore(input.location, input.options), 'chat')
const agent = new Agent({ name: 'Forecaster', model, tools: [weather] })
const { finalOutput } = await new Runner({ tracingDisabled: true }).run(agent, input.prompt, { session })
say({ finalOutput, requests })
await cue()
