import { isObject } from '../../json/raw.js'
import { intercept, view } from '../../transports/intercept.js'
import { type Hook, recordedTool, textAt } from './hook.js'

/** A tool from `zodFunction` keeps its handler in `$callback`, and a plain one in `function.function`. */
function recorded(tool: unknown): unknown {
  if (!isObject(tool) || !isObject(tool.function)) return tool
  const handler = tool.function.function
  const name = textAt(tool.function, 'name') || (typeof handler === 'function' ? handler.name : '')
  if (tool.$callback) return recordedTool(tool, '$callback', () => ({ name }))
  return view(tool, (key, value) => (key === 'function' ? recordedTool(value, 'function', () => ({ name })) : value))
}

/** OpenAI's `runTools`, streamed or not. It tells a handler no call id, so calls are paired by their arguments. */
export const openai: Hook = {
  package: 'openai',
  file: /^lib\/AbstractChatCompletionRunner\.m?js$/,
  entry: /^index\.m?js$/,
  names: ['AbstractChatCompletionRunner._runTools'],
  wrap: (original) =>
    intercept(original, (call, [client, params, ...rest]) => {
      const tools = isObject(params) && Array.isArray(params.tools) ? params.tools.map(recorded) : undefined
      return call([client, tools ? { ...(params as object), tools } : params, ...rest])
    }),
}
