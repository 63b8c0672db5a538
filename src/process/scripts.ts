import { readFileSync, statSync } from 'node:fs'
import { join, relative, resolve } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import { noteUse, projectRoot } from '../attempt/eval-file.js'
import { sha256 } from '../json/hash.js'
import { fromRoot, isInside } from '../paths/paths.js'
import type { Command } from './options.js'
import { importsOfScript } from './script-imports.js'

const SCRIPT = /\.(?:[cm]?[jt]sx?|py|rb|sh|bash|zsh|pl|php|lua|go|r|jl|ps1|exs|java|kts|swift|agency)$/i
const LARGEST_BYTES = 16 * 2 ** 20
const MOST_FILES = 1000

function scriptAt(path: string): Buffer | undefined {
  try {
    const stats = statSync(path)
    return stats.isFile() && stats.size <= LARGEST_BYTES ? readFileSync(path) : undefined
  } catch {
    // Most arguments are no paths at all.
    return undefined
  }
}

/** Hashes the scripts that a command names, and their own modules, into the record's `sources`, and has watch mode follow them. */
export function noteScripts(
  attempt: Attempt,
  { command, args }: Command,
  cwd: string,
  workspace: { dir: string; fixture: string } | undefined,
): void {
  const root = projectRoot()
  const named = [...(/[\\/]/.test(command) ? [command] : []), ...args]
  const found = new Map<string, string>()
  const note = (path: string, entry: string): void => {
    const name = fromRoot(root, path)
    if (found.has(name) || found.size >= MOST_FILES || name.split('/').includes('node_modules')) return
    const bytes = scriptAt(path)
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
  if (found.size > 0) attempt.set({ sources: { ...attempt.draft.sources, ...Object.fromEntries(found) } })
}
