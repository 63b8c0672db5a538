import { runHandler } from '../../boundary/handlers.js'
import { isObject } from '../../json/raw.js'
import { asText } from '../../text/format.js'
import { beforeCall, type Hook, textAt, wrappers, wrapWhereDefined, wrapWith } from './hook.js'
import { hookModels } from './langchain-models.js'

/** A handler may return a `ToolMessage` that stands for an error. */
const errorOf = (result: unknown): string | null =>
  isObject(result) && result.status === 'error' && 'tool_call_id' in result ? asText(result.content) : null

const recording = wrapWith((call, args, self) => {
  const about = { name: textAt(self, 'name') ?? '', callId: textAt(args[2], 'toolCall', 'id') }
  return runHandler({ ...about, arguments: args[0], by: 'framework', errorOf }, () => call(args))
})

/** Whether invoking a tool leads to our `call`, which it does not in a bundled copy, or past a subclass's own `invoke`. */
function isHooked(tool: unknown): boolean {
  for (let owner = tool; isObject(owner) && isObject(tool); owner = Object.getPrototypeOf(owner)) {
    if (Object.hasOwn(owner, 'call') && wrappers.has(owner.call as object)) return tool.invoke === owner.invoke
  }
  return false
}

/** LangChain and LangGraph: `call` parses the input, then runs `_call(parsed, runManager, config)`. */
export const langchain: Hook = {
  package: '@langchain/core',
  file: /^dist\/(?:tools\/index|language_models\/chat_models)\.c?js$/,
  names: ['StructuredTool.call'],
  wrap: beforeCall((_, tool) => {
    // Each subclass brings its own `_call`.
    wrapWhereDefined(tool, '_call', recording)
  }),
  also: { BaseChatModel: (original) => hookModels(original, isHooked) },
}
