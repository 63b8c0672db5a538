import { readFileSync, statSync } from 'node:fs'
import { join, relative, resolve, sep } from 'node:path'
import type { Recorder } from '../capture/recorder.js'
import { noteUse, projectRoot } from '../capture/scope.js'
import { sha256 } from '../record/hash.js'
import { fromRoot } from '../store/folders.js'
import type { Command } from './options.js'

const SCRIPT = /\.(?:[cm]?[jt]sx?|py|rb|sh|bash|zsh|pl|php|lua|go|r|jl|ps1|exs|java|kts|swift|agency)$/i
const LARGEST_BYTES = 16 * 2 ** 20

/** Hashes the scripts that a command names into the record's `sources`, and has watch mode follow them. */
export function noteScripts(
  recorder: Recorder,
  { command, args }: Command,
  cwd: string,
  workspace: { dir: string; fixture: string } | undefined,
): void {
  const root = projectRoot()
  const named = [...(/[\\/]/.test(command) ? [command] : []), ...args]
  const found = named.flatMap((name) => {
    const given = resolve(cwd, name)
    const copied = workspace && given.startsWith(workspace.dir + sep)
    const path = copied ? join(workspace.fixture, relative(workspace.dir, given)) : given
    const isOwnProgram = name === command && path.startsWith(root + sep)
    if (!(SCRIPT.test(path) || isOwnProgram) || fromRoot(root, path).split('/').includes('node_modules')) return []
    try {
      const stats = statSync(path)
      if (!stats.isFile() || stats.size > LARGEST_BYTES) return []
      noteUse(path, 'read')
      return [[fromRoot(root, path), sha256(readFileSync(path))]]
    } catch {
      // Most arguments are no paths at all.
      return []
    }
  })
  if (found.length > 0) recorder.set({ sources: { ...recorder.draft.sources, ...Object.fromEntries(found) } })
}
