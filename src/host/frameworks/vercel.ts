import { noteRefusal } from '../../boundary/sent-results.js'
import { controlsTools, withReach } from '../../boundary/tool-reach.js'
import { isObject } from '../../json/raw.js'
import { asText } from '../../text/format.js'
import { view } from '../../transports/intercept.js'
import { asFields } from '../../wire/fields.js'
import { beforeCall, type Hook, recordedTool, textAt, wrapWith } from './hook.js'
import { vercelApprovals } from './vercel-approvals.js'

const recordedSets = new WeakSet<object>()

function recorded(tools: object): unknown {
  const set = view(tools, (name, tool) =>
    recordedTool(tool, 'execute', ([, options]) => ({ name, callId: textAt(options, 'toolCallId') })),
  )
  recordedSets.add(set as object)
  return set
}

/** A tool without `execute` is run by the agent's own code, and so is not in reach. */
const looping = wrapWith((call, args) => {
  const [options, ...rest] = args
  if (!isObject(options) || !isObject(options.tools) || !controlsTools()) return call(args)
  const { tools } = options
  const names = Object.keys(tools).filter((name) => isObject(tools[name]) && typeof tools[name].execute === 'function')
  return withReach(names, () => call([{ ...options, tools: recorded(tools) }, ...rest]))
})

/** The messages of each request pass through here, with a refused approval or an invalid call still marked as such. */
const notingRefusals = beforeCall((args) => {
  const messages = isObject(args[0]) && isObject(args[0].prompt) && args[0].prompt.messages
  const last: unknown = Array.isArray(messages) && messages.at(-1)
  for (const part of isObject(last) && Array.isArray(last.content) ? last.content : []) {
    const { type, value } = asFields(asFields(part).output)
    if (type === 'execution-denied') noteRefusal(textAt(part, 'toolCallId'))
    else if (type === 'error-text' || type === 'error-json') noteRefusal(textAt(part, 'toolCallId'), asText(value))
  }
})

/** The Vercel AI SDK. From version 6 every tool runs through `executeToolCall`; before, through the other two. */
export const vercel: Hook = {
  package: 'ai',
  // Version 7 declares some of the names in chunks beside its index.
  file: /^dist\/[\w-]+\.[cm]?js$/,
  names: ['executeToolCall', 'executeTools', 'runToolsTransformation'],
  wrap: wrapWith((call, args) => {
    const [options, ...rest] = args
    if (!isObject(options) || !isObject(options.tools) || recordedSets.has(options.tools)) return call(args)
    return call([{ ...options, tools: recorded(options.tools) }, ...rest])
  }),
  also: {
    ...vercelApprovals,
    generateText: looping,
    streamText: looping,
    convertToLanguageModelPrompt: notingRefusals,
  },
}
