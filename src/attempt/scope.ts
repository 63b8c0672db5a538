// Which case the running code belongs to. The state lives on `globalThis`, since a worker can hold several
// copies of this module (Vitest's own and Node's, or one under an agent's node_modules).
import { AsyncLocalStorage } from 'node:async_hooks'
import { tell, type UseKind } from '../coordinator/client.js'
import type { RunPlan } from '../plan/run-plan.js'
import type { Attempt } from './attempt.js'

/** What the code under one async call belongs to. */
export interface Scope {
  attempt: Attempt
  /** The id of the enclosing `thread()`. */
  thread: string | null
  /** The name of the judge at work, whose model calls are kept apart from the agent's. */
  judge: string | null
  /** The enclosing tool handler's name, its index in `handler_runs`, and how many model calls preceded it. */
  handler: { name: string; index: number; byFramework: boolean; llmCalls: number } | null
  /** Inside a model call that is being recorded already, by a wrapper further out. */
  inModelCall: boolean
}

/** The eval file that a worker is running, and what it used besides the modules that it imports. */
export interface FileUse {
  path: string
  /** Prompts read outside any case, which count for every case of the file. */
  prompts: Map<string, { ref: string; sha256: string }>
  /** What the main process has been told of already. */
  used: Set<string>
}

/** A worker's state. */
export interface WorkerState {
  storage: AsyncLocalStorage<Scope>
  session?: RunPlan
  file?: FileUse
}

const KEY = Symbol.for('vitest-runrecord.worker')
const holder = globalThis as { [KEY]?: WorkerState }
holder[KEY] ??= { storage: new AsyncLocalStorage() }

/** This worker's state. */
export const worker: WorkerState = holder[KEY]

/** The scope of the running case; undefined outside one. */
export function currentScope(): Scope | undefined {
  return worker.storage.getStore()
}

/** A scope at the top of a case. */
export function rootScope(attempt: Attempt): Scope {
  return { attempt, thread: null, judge: null, handler: null, inModelCall: false }
}

/** Runs `fn`, and all the work that it starts, in a scope. */
export function inScope<Result>(scope: Scope, fn: () => Result): Result {
  return worker.storage.run(scope, fn)
}

/** The eval file that this worker is running. */
export function currentFile(): string | undefined {
  return worker.file?.path
}

/** Vitest's root, or the working directory outside Vitest. */
export function projectRoot(): string {
  return worker.session?.root ?? process.cwd()
}

/** Tells the main process, once, that the current eval file used `path`. Watch mode and provenance rest on it. */
export function noteUse(path: string, as: UseKind): void {
  const { file } = worker
  if (!file || file.used.has(`${as}:${path}`)) return
  file.used.add(`${as}:${path}`)
  tell({ used: path, as, by: file.path })
}

/** Notes a dataset's files, and the folders in which a new file would add a case. */
export function noteDataset(used: { files: readonly string[]; dirs: readonly string[] }): void {
  for (const file of used.files) noteUse(file, 'dataset')
  for (const dir of used.dirs) noteUse(dir, 'dir')
}
