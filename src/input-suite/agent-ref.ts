// An agent as the command line names it: `<file or folder>[:<export>]`.

import { existsSync, realpathSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { fromRoot } from '../paths/paths.js'
import { placeOf } from '../text/read-file.js'

/** An agent's module, from the working folder, and the export that inputs call unless they name another. */
export interface AgentRef {
  file: string
  node: string
}

/** What an input calls. */
export type InputAgent = (args: unknown, options: { signal: AbortSignal }) => unknown

const MAINS = ['ts', 'mts', 'cts', 'tsx', 'js', 'mjs', 'cjs', 'jsx'].map((extension) => `main.${extension}`)

/** The path of a user's module from the working folder. Anything but a JavaScript or TypeScript file is refused. */
export function findModule(path: string, flag: string): string {
  if (!existsSync(path)) throw new UserError(`${flag}: ${placeOf(resolve(path))} does not exist. Check the path.`)
  if (!/\.[cm]?[jt]sx?$/.test(path))
    throw new UserError(`${flag}: ${placeOf(resolve(path))} is not a JavaScript or TypeScript module.`)
  return fromRoot(process.cwd(), realpathSync(path))
}

/** Finds the module that `--agent` names. */
export function findAgent(ref: string): AgentRef {
  const [, path = ref, node = 'main'] = (!existsSync(ref) && /^(.+):([^:\\/]+)$/.exec(ref)) || []
  if (!existsSync(path) || !statSync(path).isDirectory()) return { file: findModule(path, '--agent'), node }
  const main = MAINS.map((name) => join(path, name)).find((file) => existsSync(file))
  if (!main) throw new UserError(`--agent: ${placeOf(resolve(path))} has no main.ts or main.js. Name the agent's file.`)
  return { file: findModule(main, '--agent'), node }
}

/** The functions that a module exports. Those of a CommonJS module may be only on its default export. */
export function agentsIn(module: Record<string, unknown>): Map<string, InputAgent> {
  const exported = [...Object.entries(module.default ?? {}), ...Object.entries(module)]
  return new Map(exported.filter((entry): entry is [string, InputAgent] => typeof entry[1] === 'function'))
}

/** One exported function. Exports are checked before a run, but the file may have changed before a resume. */
export function agentIn(module: Record<string, unknown>, { file, node }: AgentRef): InputAgent {
  const agent = agentsIn(module).get(node)
  if (!agent) throw new UserError(`${placeOf(resolve(file))} exports no function named ${JSON.stringify(node)}.`)
  return agent
}
