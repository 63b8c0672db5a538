// What each eval file used, as it was at the time: its code from Vite's module graph, the rest from the workers.

import { join } from 'node:path'
import type { TestProject } from 'vitest/node'
import type { UseKind } from '../coordinator/client.js'
import { hashValue, sha256 } from '../json/hash.js'
import { readSmallFile } from '../paths/look.js'
import { fromRoot, isInside, OWN_FOLDER } from '../paths/paths.js'
import { IN_RUN, IN_RUNS } from '../store/layout.js'
import type { SourceFile } from '../store/schema.js'
import { appendRows } from '../store/write.js'

const LARGEST_HASHED_BYTES = 128 * 1024 * 1024

/** The hash of a file; undefined if it is missing, no plain file, or too large to be a source. */
export function hashFile(path: string): string | undefined {
  const bytes = readSmallFile(path, LARGEST_HASHED_BYTES)
  return bytes && sha256(bytes)
}

/** The files that an eval file imports, directly or not, and those among them that are imported as text. */
async function importsOf(project: TestProject, file: string): Promise<Map<string, 'code' | 'prompt'>> {
  const found = new Map<string, 'code' | 'prompt'>([[file, 'code']])
  for (const environment of Object.values(project.vite.environments)) {
    const modulesOf = (path: string) => [...(environment.moduleGraph.getModulesByFile(path) ?? [])]
    if (modulesOf(file).length === 0) continue
    const modules = new Set([file, ...project.config.setupFiles].flatMap(modulesOf))
    for (const module of modules) {
      const path = module.file
      if (!path || path.includes('/node_modules/') || isInside(OWN_FOLDER, path) || !/^(?:\w:)?\//.test(path)) continue
      // A file imported as text is in the graph twice: with its query, and bare.
      if (found.get(path) !== 'prompt') found.set(path, /[?&]raw\b/.test(module.id ?? '') ? 'prompt' : 'code')
      // What a dynamic import leads to is not in the graph until a test gets there.
      if (!module.transformResult) await environment.transformRequest(module.url).catch(() => {})
      for (const imported of module.importedModules) modules.add(imported)
    }
  }
  return found
}

/** Writes one run's `sources.jsonl`. */
export class Sources {
  readonly #path: string
  readonly #root: string
  readonly #code = new Map<string, string>()
  readonly #written = new Set<string>()

  constructor(runDir: string, root: string) {
    this.#path = join(runDir, IN_RUN.sources)
    this.#root = root
  }

  /** Notes a file that a worker used. */
  note(path: string, as: UseKind | 'code', by: string): SourceFile | undefined {
    if (as === 'written') this.#written.add(path)
    // Outside the project, only what was asked for by name counts.
    if (as === 'written' || as === 'dir' || (as === 'read' && (this.#written.has(path) || !isInside(this.#root, path))))
      return undefined
    const hash = hashFile(path)
    if (hash === undefined) return undefined
    const source = { file: fromRoot(this.#root, by), path: fromRoot(this.#root, path), as, sha256: hash }
    appendRows(this.#path, [source])
    return source
  }

  /** Hashes the code of an eval file that has been collected. It gives the files that it imports as text. */
  async noteImports(project: TestProject, file: string): Promise<string[]> {
    const imports = [...(await importsOf(project, file))]
    // The eval file of an input suite is ours, and moves with the folder of runs.
    const code = imports
      .flatMap(([path, as]) => this.note(path, as, file) ?? [])
      .filter((source) => source.as === 'code' && !source.path.split('/').includes(IN_RUNS.suites))
    this.#code.set(
      fromRoot(this.#root, file),
      hashValue(Object.fromEntries(code.map(({ path, sha256 }) => [path, sha256]))),
    )
    return imports.filter(([, as]) => as === 'prompt').map(([path]) => path)
  }

  /** The hash of an eval file's code, uncommitted edits included; null if it is not known. */
  codeOf(file: string | null): string | null {
    return this.#code.get(file ?? '') ?? null
  }
}
