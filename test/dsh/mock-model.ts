import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'

const textOf = ({ content }) =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text).join('')

let calls = 0

function toolCall(name, input) {
  const call = {
    index: 0,
    id: `call-${++calls}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }
  return [{ tool_calls: [call] }, 'tool_calls']
}

/** Obeys the latest `say: WORDS`, `run: COMMAND` or `delegate: PROMPT`. A request without tools asks for a title. */
function replyTo({ messages, tools }) {
  if (!tools?.length) return [{ content: 'Mock title' }, 'stop']
  const at = messages.findLastIndex(
    (message) => message.role === 'user' && /^(say|run|delegate): /.test(textOf(message)),
  )
  const [, order, rest] = /^(\w+): (.*)$/s.exec(textOf(messages[at]))
  const result = messages.slice(at).find(({ role }) => role === 'tool')
  if (result || order === 'say') return [{ content: `answer: ${result ? textOf(result) : rest}` }, 'stop']
  if (order === 'run') return toolCall('bash', { command: rest, description: 'Run it' })
  return toolCall('subagent', { prompt: rest, description: 'Do it', run_in_background: false })
}

/** A model on loopback, which also swallows search and telemetry. `requests` holds what the model was asked. */
export async function startMockModel() {
  const requests = []
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => '')
    if (!request.url.endsWith('/chat/completions') || body === '') return void response.end('{}')
    requests.push(JSON.parse(body))
    const [delta, reason] = replyTo(requests.at(-1))
    const chunks = [
      { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: reason }], usage: { prompt_tokens: 9, completion_tokens: 3 } },
    ]
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => {
    server.closeAllConnections()
    server.close()
  }
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close }
}
