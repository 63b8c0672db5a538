// What the plugin needs to know while Vitest resolves its config.
import type { Plugin, ViteUserConfig } from 'vitest/config'
import type { VitestPluginContext } from 'vitest/node'

/** The values given for one of Vitest's flags, which it does not show to a plugin this early. */
export function flagValues(flag: RegExp): string[] {
  return process.argv.flatMap((arg, at) => {
    const [name = '', ...value] = arg.split('=')
    return flag.test(name) ? (value.length > 0 ? value.join('=') : (process.argv[at + 1] ?? [])) : []
  })
}

/** Whether a config is that of a project, and not the root's. */
export function isProjectConfig({ plugins }: ViteUserConfig): boolean {
  return plugins?.flat().some((plugin) => (plugin as Plugin | undefined)?.name === 'vitest:project') ?? false
}

type DefineCacheKey = (generator: (module: { id: string }) => false | undefined) => void

/** Keeps some modules out of Vitest's cache on disk. Vitest 4 marks the function for it as experimental. */
export function keepOutOfCache(context: VitestPluginContext, isKeptOut: (id: string) => boolean): void {
  const { defineCacheKeyGenerator } = context as { defineCacheKeyGenerator?: DefineCacheKey }
  const define = defineCacheKeyGenerator ?? context.experimental_defineCacheKeyGenerator
  define(({ id }) => (isKeptOut(id) ? false : undefined))
}
