// Which of the tools in a LangChain model's request are hooked. Binding turns tools into a provider's plain
// definitions, often long before any case, so the list that it makes is marked with their names.
import { noteRefusal } from '../../boundary/sent-results.js'
import { controlsTools, withReach } from '../../boundary/tool-reach.js'
import { isObject } from '../../json/raw.js'
import { asText } from '../../text/format.js'
import type { Foreign } from '../../transports/intercept.js'
import { asFields, asList } from '../../wire/fields.js'
import { afterCall, afterConstruct, stepsWithReach, textAt, wrapWhereDefined, wrapWith } from './hook.js'

const IN_REACH = Symbol('in reach')

/** The results at the end of a request still have their `status`, which marks a refused or invalid call. */
function noteFailedCalls(messages: readonly unknown[]): void {
  const asked = messages.findLastIndex((message) => asList(asFields(message).tool_calls).length > 0)
  for (const message of messages.slice(asked + 1)) {
    const { status, content } = asFields(message)
    if (status === 'error') noteRefusal(textAt(message, 'tool_call_id'), asText(content))
  }
}

/** A model's class is made by a provider's package, and is patched when its first instance is. */
export function hookModels(BaseChatModel: Foreign, isHooked: (tool: unknown) => boolean): Foreign {
  const namesIn = (tools: unknown): string[] => [
    ...((Array.isArray(tools) && Reflect.get(tools, IN_REACH)) || []),
    ...asList(tools).flatMap((tool) => (isHooked(tool) ? (textAt(tool, 'name') ?? []) : [])),
  ]
  const binding = afterCall((bound, args) => {
    const { config, kwargs, defaultOptions } = asFields(bound)
    const tools = [config, kwargs, defaultOptions].map((options) => asFields(options).tools).find(Array.isArray)
    if (tools && tools !== args[0])
      Reflect.defineProperty(tools, IN_REACH, { value: namesIn(args[0]), configurable: true })
  })
  const sending = wrapWith((call, args, model) => {
    noteFailedCalls(asList(args[0]))
    const tools = asFields(args[1]).tools ?? asFields(asFields(model).defaultOptions).tools
    if (!tools || !controlsTools()) return call(args)
    const reply = withReach(namesIn(tools), () => call(args), true)
    return isObject(reply) && Symbol.asyncIterator in reply ? stepsWithReach(reply, () => namesIn(tools), true) : reply
  })
  return afterConstruct(BaseChatModel, (model) => {
    wrapWhereDefined(model, 'bindTools', binding)
    for (const method of ['_generate', '_streamResponseChunks', '_streamChatModelEvents'])
      wrapWhereDefined(model, method, sending)
  })
}
