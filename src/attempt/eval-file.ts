// The eval file that a worker is running. Code that runs outside any case, such as a module that reads its prompt
// as it loads, has nothing else to go by.
import { tell, type UseKind } from '../coordinator/client.js'
import type { RunPlan } from '../plan/run-plan.js'
import type { ToolPolicies } from '../plan/tool-policies.js'

/** An eval file in a run, and what it used besides the modules that it imports. */
export interface EvalFile {
  path: string
  plan: RunPlan
  /** Prompts read outside any case, which count for every case of the file. */
  prompts: Map<string, { ref: string; sha256: string }>
  /** What the main process has been told of already. */
  used: Set<string>
  /** Every `tools` option in the file. Code outside its cases must respect them all. */
  toolPolicies: Set<ToolPolicies>
  /** What each case waits for before it starts, such as its turn at a service. Each gives the way to end that turn. */
  queues: Set<() => Promise<() => void>>
  /** What was declared for each of its tests and suites, besides what Vitest keeps. */
  settings: Map<object, object>
  /** For a test with several trials, the trajectories that matched their snapshots in the first. */
  firstTrials: Map<object, string[]>
  /** While the file is imported, is given a way to note each read again for another file. */
  onLoadTimeRead?: (noteAgain: (file: EvalFile) => void) => void
}

// A worker can hold several copies of this module.
const KEY = Symbol.for('vitest-runrecord.file')
const holder = globalThis as { [KEY]?: EvalFile }

/** Makes `path` the eval file that is running. */
export function enterEvalFile(path: string, plan: RunPlan): EvalFile {
  holder[KEY] = {
    path,
    plan,
    prompts: new Map(),
    used: new Set(),
    queues: new Set(),
    toolPolicies: new Set(),
    settings: new Map(),
    firstTrials: new Map(),
  }
  return holder[KEY]
}

/** The eval file that is running; undefined outside a run. */
export function evalFile(): EvalFile | undefined {
  return holder[KEY]
}

/** The path of the eval file that is running. */
export function currentFile(): string | undefined {
  return holder[KEY]?.path
}

/** Vitest's root, or the working directory outside Vitest. */
export function projectRoot(): string {
  return holder[KEY]?.plan.root ?? process.cwd()
}

/** Tells the main process, once, that the eval file used `path`. Watch mode and provenance rest on it. */
export function noteUse(path: string, as: UseKind): void {
  const file = holder[KEY]
  file?.onLoadTimeRead?.(() => noteUse(path, as))
  if (!file || file.used.has(`${as}:${path}`)) return
  file.used.add(`${as}:${path}`)
  tell({ used: path, as, by: file.path })
}

/** Notes a dataset's files, and the folders in which a new file would add a case. */
export function noteDataset(used: { files: readonly string[]; dirs: readonly string[] }): void {
  for (const file of used.files) noteUse(file, 'dataset')
  for (const dir of used.dirs) noteUse(dir, 'dir')
}
