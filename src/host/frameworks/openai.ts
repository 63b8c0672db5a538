import { agentScope } from '../../attempt/scope.js'
import { noteRefusal } from '../../boundary/sent-results.js'
import { withReach } from '../../boundary/tool-reach.js'
import { whenDone } from '../../boundary/when-done.js'
import { isObject } from '../../json/raw.js'
import { messageOf } from '../../record/storable.js'
import { type Foreign, intercept, view } from '../../transports/intercept.js'
import { type Hook, recordedTool, textAt, wrapWith } from './hook.js'

function nameOf(tool: unknown): string {
  const handler = isObject(tool) && isObject(tool.function) ? tool.function.function : undefined
  return textAt(tool, 'function', 'name') || (typeof handler === 'function' ? handler.name : '')
}

const hasHandler = (tool: unknown): boolean =>
  isObject(tool) && isObject(tool.function) && typeof (tool.$callback ?? tool.function.function) === 'function'

/** If `parse` throws, the handler is skipped, and the model is sent the bare message as an ordinary result. */
const notingRejection = (parse: Foreign, name: string): Foreign =>
  intercept(parse, (call, args) =>
    whenDone(
      () => call(args),
      (ending) => {
        if (!('error' in ending)) return
        const asked = agentScope()?.attempt.draft.tool_calls.findLast(
          (one) => one.name === name && one.arguments_raw === args[0] && one.error === null,
        )
        if (asked) noteRefusal(asked.call_id, messageOf(ending.error))
      },
    ),
  )

/** A tool from `zodFunction` keeps its handler in `$callback`, and a plain one in `function.function`. */
function recorded(tool: unknown): unknown {
  if (!isObject(tool) || !isObject(tool.function)) return tool
  // An error that a handler throws ends the whole run, and the model is not told.
  const about = () => ({ name: nameOf(tool), asError: (message: string) => `Error: ${message}` })
  if (tool.$callback) return recordedTool(tool, '$callback', about)
  const parsing = (key: PropertyKey, value: unknown): unknown =>
    key === 'parse' && typeof value === 'function' ? notingRejection(value as Foreign, nameOf(tool)) : value
  return view(tool, (key, value) =>
    key === 'function' ? recordedTool(view(value as object, parsing), 'function', about) : value,
  )
}

/** OpenAI's `runTools`, streamed or not. It tells a handler no call id, so calls are paired by their arguments. */
export const openai: Hook = {
  package: 'openai',
  file: /^lib\/AbstractChatCompletionRunner\.m?js$/,
  entry: /^index\.m?js$/,
  names: ['AbstractChatCompletionRunner._runTools'],
  wrap: wrapWith((call, [client, params, ...rest]) => {
    if (!isObject(params) || !Array.isArray(params.tools)) return call([client, params, ...rest])
    const tools = params.tools.map(recorded)
    return withReach(params.tools.filter(hasHandler).map(nameOf), () => call([client, { ...params, tools }, ...rest]))
  }),
}
