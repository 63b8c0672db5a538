import { intercept } from '../../transports/intercept.js'
import { type Hook, recordedTool, textAt } from './hook.js'

/** Anthropic's tool runner calls `tool.run(tool.parse(input), { toolUse })`. */
export const anthropic: Hook = {
  package: '@anthropic-ai/sdk',
  file: /^lib\/tools\/BetaRunnableTool\.m?js$/,
  entry: /^client\.m?js$/,
  names: ['runRunnableTool'],
  wrap: (original) =>
    intercept(original, (call, [tool, ...rest]) => {
      const about = ([, context]: unknown[]) => ({
        name: textAt(context, 'toolUse', 'name') ?? textAt(tool, 'name') ?? '',
        callId: textAt(context, 'toolUse', 'id'),
      })
      return call([recordedTool(tool, 'run', about), ...rest])
    }),
}
