// Stands in for a model and its tools, so that the demo needs no key and no network.
import { appendFile, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Agent } from './agent.ts'
import { resultsIn, textOf } from './transcript.ts'

/** `whileDeploying` runs after the deploy has taken effect and before the tool reports it. */
export function scriptedAgent(folder: string, whileDeploying = async () => {}): Agent {
  const deploys = join(folder, 'deploys.txt')
  return {
    async model(history, onText) {
      const result = history.flatMap(resultsIn).at(-1)
      const [text, tool] = !result
        ? ['Deploying now.', 'deploy']
        : result.isError
          ? ['The deploy may have gone through, so I will check before I repeat it.', 'list_deploys']
          : [`Done. What is live: ${textOf(result.content)}.`]
      for (const word of text.split(/(?<= )/)) onText(word)
      const input = tool === 'deploy' ? { version: '1.4.0' } : {}
      return {
        text,
        toolCalls: tool ? [{ id: `call-${history.length}`, name: tool, arguments: JSON.stringify(input) }] : [],
      }
    },

    async tool(call) {
      if (call.name === 'deploy') {
        await appendFile(deploys, `version ${JSON.parse(call.arguments).version}\n`)
        await whileDeploying()
      }
      return (await readFile(deploys, 'utf8')).trim().split('\n').join(', ')
    },
  }
}
