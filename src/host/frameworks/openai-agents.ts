import { intercept } from '../../transports/intercept.js'
import { type Hook, recordedTool, textAt } from './hook.js'

/** OpenAI Agents. Its `tool()` also builds the tools of MCP servers and of `agent.asTool()`. */
export const openaiAgents: Hook = {
  package: '@openai/agents-core',
  file: /^dist\/tool\.m?js$/,
  entry: /^dist\/index\.m?js$/,
  names: ['tool'],
  wrap: (original) =>
    intercept(original, (call, [options, ...rest]) => {
      // The name that the model sees is derived from the given one, or from the handler's.
      const about = ([, , details]: unknown[]) => ({
        name: textAt(made, 'name') ?? '',
        callId: textAt(details, 'toolCall', 'callId'),
      })
      const made: unknown = call([recordedTool(options, 'execute', about), ...rest])
      return made
    }),
}
