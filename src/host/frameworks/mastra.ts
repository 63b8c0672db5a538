import { runHandler } from '../../boundary/handlers.js'
import { setInReach } from '../../boundary/tool-reach.js'
import { isObject } from '../../json/raw.js'
import { type Foreign, intercept, view } from '../../transports/intercept.js'
import { asLoop, type Hook, recordedTool, textAt, wrapWith } from './hook.js'

/** An agent offers a tool under its key, and not under its `id`. The key travels to the handler in its context. */
const OFFERED_AS = Symbol('offered as')
/** The `execute` of each `Tool` whose handler is recorded behind the tool's own validation. */
const validating = new WeakSet<object>()

const callIdIn = (context: unknown): string | null =>
  textAt(context, 'agent', 'toolCallId') ?? textAt(context, 'toolCallId')

const makingTools = (Tool: Foreign): Foreign =>
  new Proxy(Tool, {
    construct(target, [options, ...rest], made) {
      if (!isObject(options) || typeof options.execute !== 'function')
        return Reflect.construct(target, [options, ...rest], made)
      const execute = intercept(options.execute as Foreign, (call, args) => {
        const context = isObject(args[1]) ? args[1] : {}
        const name = String(Reflect.get(context, OFFERED_AS) ?? options.id)
        // The handler may pass its context on to another tool.
        Reflect.deleteProperty(context, OFFERED_AS)
        return runHandler({ name, arguments: args[0], callId: callIdIn(context), by: 'framework' }, () => call(args))
      })
      const given = view(options, (key, value) => (key === 'execute' ? execute : value))
      const tool = Reflect.construct(target, [given, ...rest], made)
      if (typeof tool.execute === 'function') validating.add(tool.execute)
      return tool
    },
  })

/** Each tool of an agent's run, of whatever make, is run by the function that `createExecute(tool, options)` gives. */
const building = wrapWith((call, [tool, options, ...rest]) => {
  const name = textAt(options, 'name') ?? ''
  const execute = isObject(tool) ? tool.execute : undefined
  if (typeof execute !== 'function') return call([tool, options, ...rest])
  const named = intercept(execute as Foreign, (run, args) => {
    if (isObject(args[1])) Reflect.set(args[1], OFFERED_AS, name)
    return run(args)
  })
  const recorded = validating.has(execute)
    ? view(tool, (key, value) => (key === 'execute' ? named : value))
    : recordedTool(tool, 'execute', ([, context]) => ({ name, callId: callIdIn(context) }))
  setInReach(name, true)
  return call([recorded, options, ...rest])
})

const RUNS = ['generate', 'stream', 'resumeGenerate', 'resumeStream', 'generateLegacy', 'streamLegacy']

/** Mastra 1. Its files are named by a hash, and so any of them may hold these names. */
export const mastra: Hook = {
  package: '@mastra/core',
  file: /^dist\/[^/]+-[\w-]{8}\.c?js$/,
  names: ['CoreToolBuilder.createExecute'],
  wrap: building,
  also: { Tool: makingTools, ...Object.fromEntries(RUNS.map((method) => [`Agent.${method}`, asLoop])) },
}
