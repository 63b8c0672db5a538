import { agentScope } from '../../attempt/scope.js'
import { type HandlerStart, runHandler } from '../../boundary/handlers.js'
import { controlsTools, setInReach, withReach } from '../../boundary/tool-reach.js'
import { isObject } from '../../json/raw.js'
import { matchUp } from '../../record/match-up.js'
import { asText } from '../../text/format.js'
import { type Foreign, intercept, view } from '../../transports/intercept.js'
import { asFields, asList } from '../../wire/fields.js'
import { afterConstruct, type Hook, stepsWithReach, textAt, wrapWith } from './hook.js'

type CallWithArguments = (args: unknown[]) => unknown

/** Gemini reads a response's `error` key as a failure, and its `output` key as the result. */
const startOf = (asked: unknown): HandlerStart => ({
  name: textAt(asked, 'name') ?? '',
  arguments: asFields(asked).args ?? {},
  callId: textAt(asked, 'id'),
  by: 'framework',
  returns: 'promise',
  errorOf: (response) => (isObject(response) && response.error ? asText(response.error) : null),
  asError: (error) => ({ error }),
  asResult: (output) => (isObject(output) ? output : { output }),
})

const responseIn = (part: unknown): unknown => asFields(asFields(part).functionResponse).response

/** A recording holds only the response, since a call's id is new each time. */
async function answerOne(call: CallWithArguments, asked: unknown): Promise<unknown[]> {
  let parts: unknown[] | undefined
  const response = await runHandler(startOf(asked), async () => {
    parts = [...asList(await call([[asked]]))]
    return responseIn(parts[0])
  })
  const { id, name } = asFields(asked)
  return parts ?? [{ functionResponse: { id, name, response } }]
}

/** Calls that need no control go on together, as they came, and are noted once they have their answers. */
async function answerTogether(call: CallWithArguments, args: unknown[], own: unknown[]): Promise<unknown> {
  const attempt = agentScope()?.attempt
  const [began, before] = [attempt?.now(), attempt?.draft.handler_runs.length]
  const parts = await call(args)
  // Wrappers further in have seen more.
  if (attempt?.draft.handler_runs.length !== before) return parts
  const starts = own.map(startOf)
  const answers = matchUp(starts, [...asList(parts)], ({ name, callId }, left) =>
    left.find(
      (part) =>
        textAt(part, 'functionResponse', 'name') === name &&
        (textAt(part, 'functionResponse', 'id') ?? callId) === callId,
    ),
  )
  for (const [at, start] of starts.entries())
    if (answers[at]) await runHandler({ ...start, began }, async () => responseIn(answers[at]))
  return parts
}

/** Each callable tool is given all the calls of a reply, and answers those that it has declared. */
function recorded(callable: unknown, runsTools: boolean): unknown {
  // The SDK knows its own MCP adapter by class, and that one's calls pass the hook on MCP clients.
  if (!isObject(callable) || typeof callable.callTool !== 'function' || 'mcpClients' in callable) return callable
  const declared = new Set<string | null>()
  const tool = intercept(callable.tool as Foreign, async (call, args) => {
    const definition = await call(args)
    for (const one of asList(asFields(definition).functionDeclarations)) {
      declared.add(textAt(one, 'name'))
      setInReach(textAt(one, 'name') ?? '', runsTools)
    }
    return definition
  })
  const callTool = intercept(callable.callTool as Foreign, async (call, args) => {
    const all = asList(args[0])
    const own = all.filter((asked) => declared.has(textAt(asked, 'name')))
    if ((all.length > 1 || own.length === 0) && !controlsTools()) return answerTogether(call, args, own)
    const parts: unknown[] = []
    for (const asked of own) parts.push(...(await answerOne(call, asked)))
    return parts
  })
  return view(callable, (key, value) => (key === 'tool' ? tool : key === 'callTool' ? callTool : value))
}

const generating = wrapWith((call, args) => {
  const [params, ...rest] = args
  const config = asFields(asFields(params).config)
  const given = asList(config.tools)
  if (!given.some((tool) => isObject(tool) && 'callTool' in tool)) return call(args)
  const { disable, maximumRemoteCalls: most = 1 } = asFields(config.automaticFunctionCalling)
  const tools = given.map((tool) => recorded(tool, !disable && Number.isInteger(most) && Number(most) > 0))
  const reply = withReach([], () => call([{ ...(params as object), config: { ...config, tools } }, ...rest]))
  // A stream asks its tools for their declarations again before each request.
  return Promise.resolve(reply).then((steps) =>
    isObject(steps) && Symbol.asyncIterator in steps ? stepsWithReach(steps, () => []) : steps,
  )
})

/** `@google/genai` runs callable tools in two functions that each `Models` makes for itself. */
export const google: Hook = {
  package: '@google/genai',
  file: /^dist\/(?:node\/|web\/)?index\.[cm]?js$/,
  names: ['Models'],
  wrap: (original) =>
    afterConstruct(original, (models) => {
      for (const key of ['generateContent', 'generateContentStream']) {
        if (typeof models[key] === 'function') models[key] = generating(models[key] as Foreign)
      }
    }),
}
