import { join, relative, resolve } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import { noteUse, projectRoot } from '../attempt/eval-file.js'
import { sha256 } from '../json/hash.js'
import { readSmallFile } from '../paths/look.js'
import { fromRoot, isInside } from '../paths/paths.js'
import type { Command } from './options.js'
import { importsOfScript } from './script-imports.js'

const SCRIPT = /\.(?:[cm]?[jt]sx?|py|rb|sh|bash|zsh|pl|php|lua|go|r|jl|ps1|exs|java|kts|swift|agency)$/i
const LARGEST_BYTES = 16 * 2 ** 20
const MOST_FILES = 1000

type Copy = { dir: string; fixture: string } | undefined

/** The hashes of the scripts that a command names, and of their own modules. Watch mode follows them from now on. */
export function scriptsOf(
  { command, args }: Pick<Command, 'command' | 'args'>,
  cwd: string,
  workspace: Copy,
): Record<string, string> {
  const root = projectRoot()
  const named = [...(/[\\/]/.test(command) ? [command] : []), ...args]
  const found = new Map<string, string>()
  const note = (path: string, entry: string): void => {
    const name = fromRoot(root, path)
    if (found.has(name) || found.size >= MOST_FILES || name.split('/').includes('node_modules')) return
    const bytes = readSmallFile(path, LARGEST_BYTES)
    if (!bytes) return
    noteUse(path, 'read')
    found.set(name, sha256(bytes))
    for (const imported of importsOfScript(path, bytes.toString(), entry)) note(imported, entry)
  }
  for (const name of named) {
    const given = resolve(cwd, name)
    const copied = workspace && isInside(workspace.dir, given)
    const path = copied ? join(workspace.fixture, relative(workspace.dir, given)) : given
    const isOwnProgram = name === command && isInside(root, path)
    if (SCRIPT.test(path) || isOwnProgram) note(path, path)
  }
  return Object.fromEntries(found)
}

/** Adds a command's scripts to the record's `sources`. */
export function noteScripts(attempt: Attempt, command: Command, cwd: string, workspace: Copy): void {
  const found = scriptsOf(command, cwd, workspace)
  if (Object.keys(found).length > 0) attempt.set({ sources: { ...attempt.draft.sources, ...found } })
}
