// An agent loop on turnkeep. Give it your own model and tools.
import type { Message, Session, ToolCall } from 'turnkeep'

export interface Agent {
  model(history: Message[], onText: (text: string) => void): Promise<{ text: string; toolCalls: ToolCall[] }>
  tool(call: ToolCall): Promise<string>
}

export async function runTurn(session: Session, agent: Agent, prompt: string): Promise<void> {
  session.addUserMessage(prompt)
  for (;;) {
    await session.flush()
    const { text, toolCalls } = await agent.model(session.messages(), (delta) => session.addDelta(delta))
    session.addAssistantMessage(text, { toolCalls })
    if (toolCalls.length === 0) break
    for (const call of toolCalls) await session.runTool(call.id, agent.tool)
  }
  session.endTurn()
  await session.flush()
}
