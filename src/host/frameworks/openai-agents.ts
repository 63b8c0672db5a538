import { noteRefusal } from '../../boundary/sent-results.js'
import { setInReach } from '../../boundary/tool-reach.js'
import { isObject } from '../../json/raw.js'
import { asLoop, beforeCall, type Hook, recordedTool, textAt, wrapWith } from './hook.js'
import { openaiAgentsEvents } from './openai-agents-events.js'

/** The `invoke` of each tool that the hooked `tool()` made. The SDK copies tools, but keeps that function. */
const hooked = new WeakSet<object>()

/** OpenAI Agents. Its `tool()` also builds the tools of MCP servers and of `agent.asTool()`. */
export const openaiAgents: Hook = {
  package: '@openai/agents-core',
  file: /^dist\/(?:tool|run|runContext|lifecycle|runner\/toolExecution|utils\/serialize|runner\/approvalRejection)\.m?js$/,
  entry: /^dist\/index\.m?js$/,
  names: ['tool'],
  wrap: wrapWith((call, [options, ...rest]) => {
    // The name that the model sees is derived from the given one, or from the handler's.
    const about = ([, , details]: unknown[]) => ({
      name: textAt(made, 'name') ?? '',
      callId: textAt(details, 'toolCall', 'callId'),
    })
    const made: unknown = call([recordedTool(options, 'execute', about), ...rest])
    if (isObject(made) && typeof made.invoke === 'function') hooked.add(made.invoke)
    return made
  }),
  // A run's tools are known only turn by turn, as each is prepared for a request.
  also: {
    ...openaiAgentsEvents,
    'Runner.run': asLoop,
    resolveApprovalRejectionMessage: beforeCall((args) => noteRefusal(textAt(args[0], 'callId'))),
    serializeTool: beforeCall((args) => {
      const [tool] = args
      if (isObject(tool)) setInReach(textAt(tool, 'name') ?? '', hooked.has(tool.invoke as object))
    }),
  },
}
