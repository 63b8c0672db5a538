// Lets a candidate prompt stand in for a file that is imported with `?raw`, which Vite reads and no worker does.

import { existsSync, realpathSync } from 'node:fs'
import type { Plugin } from 'vitest/config'
import { keepOutOfCache } from '../host/vitest/config.js'
import type { LaunchOrder } from './launch-order.js'

/** The plugin, with the hooks that a launch order's prompt files need; as it is if there are none. */
export function withRawOverrides(order: LaunchOrder, plugin: Plugin): Plugin {
  const texts = new Map(Object.entries(order.plan?.promptOverrides?.files ?? {}))
  if (texts.size === 0) return plugin
  const textFor = (id: string): string | undefined => {
    const path = /^([^?]+)\?(?:.*&)?raw(?:[&=]|$)/.exec(id)?.[1]
    return path !== undefined && existsSync(path) ? texts.get(realpathSync(path)) : undefined
  }
  return {
    ...plugin,
    load: {
      order: 'pre',
      handler(id) {
        const text = textFor(id)
        return text === undefined ? undefined : { code: `export default ${JSON.stringify(text)}`, moduleType: 'js' }
      },
    },
    configureVitest(context) {
      // Vitest's module cache goes by the file on disk. It would hide a candidate, or serve one to the user's next run.
      keepOutOfCache(context, (id) => textFor(id) !== undefined)
      return (plugin.configureVitest as (given: typeof context) => void)(context)
    },
  }
}
