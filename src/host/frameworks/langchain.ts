import { runHandler } from '../../boundary/handlers.js'
import { isObject } from '../../json/raw.js'
import { asText } from '../../text/format.js'
import { type Foreign, intercept } from '../../transports/intercept.js'
import { type Hook, textAt } from './hook.js'

const recorded = new WeakSet<object>()

/** A handler may return a `ToolMessage` that stands for an error. */
const errorOf = (result: unknown): string | null =>
  isObject(result) && result.status === 'error' && 'tool_call_id' in result ? asText(result.content) : null

/** Each subclass brings its own `_call`, so it is wrapped where it is defined, when first used. */
function recordHandlerOf(tool: unknown): void {
  let owner = tool
  while (isObject(owner) && !Object.hasOwn(owner, '_call')) owner = Object.getPrototypeOf(owner)
  if (!isObject(owner) || typeof owner._call !== 'function' || recorded.has(owner._call)) return
  const handler = intercept(owner._call as Foreign, (call, args, self) => {
    const about = { name: textAt(self, 'name') ?? '', callId: textAt(args[2], 'toolCall', 'id') }
    return runHandler({ ...about, arguments: args[0], by: 'framework', errorOf }, () => call(args))
  })
  recorded.add(handler)
  Reflect.set(owner, '_call', handler)
}

/** LangChain and LangGraph: `call` parses the input, then runs `_call(parsed, runManager, config)`. */
export const langchain: Hook = {
  package: '@langchain/core',
  file: /^dist\/tools\/index\.c?js$/,
  names: ['StructuredTool.call'],
  wrap: (original) =>
    intercept(original, (call, args, tool) => {
      recordHandlerOf(tool)
      return call(args)
    }),
}
