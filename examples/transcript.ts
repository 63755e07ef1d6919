import type { ContentBlock, Message } from 'turnkeep'

export function textOf(content: ContentBlock[]): string {
  return content.map((block) => (block.type === 'text' ? block.text : '')).join('')
}

export function resultsIn(message: Message) {
  return message.content.filter((block) => block.type === 'tool-result')
}

export function printTranscript(messages: Message[]): void {
  const print = (label: string, text: string) => console.log(`  ${label.padEnd(10)} ${text}`)
  for (const { role, content } of messages) {
    for (const block of content) {
      if (block.type === 'text') print(role, block.text)
      if (block.type === 'tool-call') print('call', `${block.name} ${block.arguments}`)
      if (block.type === 'tool-result') print(block.isError ? 'error' : 'result', textOf(block.content))
    }
  }
}
