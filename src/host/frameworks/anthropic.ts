import { controlsTools } from '../../boundary/tool-reach.js'
import { intercept } from '../../transports/intercept.js'
import { asFields, asList } from '../../wire/fields.js'
import { type Hook, recordedTool, stepsWithReach, textAt, wrapWith } from './hook.js'

/** Anthropic's tool runner calls `tool.run(tool.parse(input), { toolUse })`. */
export const anthropic: Hook = {
  package: '@anthropic-ai/sdk',
  file: /^lib\/tools\/Beta(?:RunnableTool|ToolRunner)\.m?js$/,
  entry: /^client\.m?js$/,
  names: ['runRunnableTool'],
  wrap: wrapWith((call, [tool, ...rest]) => {
    const about = ([, context]: unknown[]) => ({
      name: textAt(context, 'toolUse', 'name') ?? textAt(tool, 'name') ?? '',
      callId: textAt(context, 'toolUse', 'id'),
    })
    return call([recordedTool(tool, 'run', about), ...rest])
  }),
  also: {
    // A replayed `ToolError` has its name and its content, but not its class.
    toolErrorContent: wrapWith((call, args) => {
      const { constructor: Class, name, content } = asFields(args[0])
      return Class === Error && name === 'ToolError' && content !== undefined ? content : call(args)
    }),
    'BetaToolRunner.@@asyncIterator': (original, copy) =>
      intercept(original, (call, args, runner) => {
        const runnable = (): string[] =>
          asList(asFields(asFields(runner).params).tools).flatMap((tool) =>
            typeof asFields(tool).run === 'function' ? (textAt(tool, 'name') ?? []) : [],
          )
        return copy.fits && controlsTools() ? stepsWithReach(asFields(call(args)), runnable) : call(args)
      }),
  },
}
