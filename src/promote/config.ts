// What a promotion needs from Vitest's config.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { placeOf } from '../text/read-file.js'
import { closingBracket, codeOnly, stringsIn } from '../text/source-code.js'
import { sourceOf } from './eval-files.js'

const NAMES = ['vitest', 'vite'].flatMap((tool) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((extension) => `${tool}.config.${extension}`),
)

/** The config that Vitest would use in a folder. */
export function configIn(root: string): string | undefined {
  return NAMES.map((name) => join(root, name)).find((path) => existsSync(path))
}

/** The `replay.dir` that a config sets; undefined if it sets none. */
export function replayDirIn(config: string): string | undefined {
  const source = sourceOf(config)
  const code = codeOnly(source)
  const option = /\breplay\s*[:=]\s*\{/.exec(code)
  if (!option) return undefined
  const open = option.index + option[0].length - 1
  const dir = /\bdir\b(\s*:\s*[,}])?/.exec(code.slice(open, closingBracket(code, open) + 1))
  if (!dir) return undefined
  const text = dir[1] && stringsIn(source).find(({ at }) => at > open + dir.index)?.text
  if (text) return text
  throw new UserError(`${placeOf(config)}: replay.dir is computed. Name its folder: --recordings <dir>.`)
}

/** Whether a source file may set a tool's policy to `replay`. */
export function mentionsReplay(path: string): boolean {
  const source = sourceOf(path)
  return /\btools\b/.test(codeOnly(source)) && stringsIn(source).some(({ text }) => text === 'replay')
}
