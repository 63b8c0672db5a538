// `vitest --merge-reports`: the blobs say which shards ran, and their runs, which travel apart, are merged.

import { posix } from 'node:path'
import type { RunnerTask, RunnerTestFile } from 'vitest'
import type { Reporter, SerializedError, TestModule, TestProject, TestRunEndReason, Vitest } from 'vitest/node'
import { runSummary } from '../../reporters/terminal/summary.js'
import { UserError } from '../errors/user-error.js'
import { mergedFiles } from '../host/vitest/reporting.js'
import { nearPath } from '../paths/paths.js'
import { messageOf } from '../record/storable.js'
import { failuresText } from './failures.js'
import type { EvalsOptions } from './options.js'
import { failLoudly, print, setExitCode } from './output.js'
import { problemsOf } from './problems.js'

/** Puts into `task` the results that another shard has for it. */
function fold(task: RunnerTask, other: RunnerTask): void {
  if (task.type === 'test' || other.type === 'test') {
    const { result, meta, annotations, logs } = other as RunnerTask & { annotations?: unknown }
    if (task.meta.runrecord?.left_out) Object.assign(task, { result, meta, annotations, logs, mode: other.mode })
    return
  }
  if (task.tasks.length === 0) task.tasks = other.tasks
  for (const [at, child] of task.tasks.entries()) fold(child, other.tasks[at] ?? child)
  if (other.result?.state === 'fail' || task.result?.state === 'skip')
    Object.assign(task, { result: other.result, mode: other.mode })
}

/** Added in place of the usual reporter when Vitest merges blobs. */
export class MergeReporter implements Reporter {
  readonly #shards = new Map<string, { run_id: string; index: number }>()

  constructor(
    readonly vitest: Vitest,
    readonly project: TestProject,
    readonly options: EvalsOptions,
    readonly runsDir: string,
  ) {}

  /** A file that was spread is in every blob. Vitest would count its last copy once for each, so they become one. */
  onInit(): void {
    const files = mergedFiles(this.vitest)
    const first = new Map<string, RunnerTestFile>()
    for (const file of files.splice(0)) {
      const shard = file.meta.runrecord_shard
      // A shard's checkout may lie in another folder than this one. Vitest writes paths with slashes.
      if (shard) file.filepath = posix.join(this.project.config.root, file.name)
      const known = shard && first.get(file.filepath)
      if (shard) this.#shards.set(JSON.stringify(shard), shard)
      if (known) fold(known, file)
      else files.push(file)
      if (shard && !known) first.set(file.filepath, file)
    }
  }

  async onTestRunEnd(
    modules: readonly TestModule[],
    errors: readonly SerializedError[],
    reason: TestRunEndReason,
  ): Promise<void> {
    const { vitest, project, options, runsDir } = this
    if (this.#shards.size === 0) return
    try {
      const { mergeShards, runsUnder } = await import('./merge.js')
      const present = runsUnder(runsDir)
      const shards = [...this.#shards.values()].map(({ run_id, index }) => {
        const run = present.find(({ id, config }) => id === run_id && config.shard?.index === index)
        if (run) return run
        throw new UserError(
          `Cannot merge: the run ${run_id} of shard ${index} is not in ${runsDir}. Copy each shard's runs there, as well as its blob.`,
        )
      })
      // The shards' own results hold their problems. Blobs of other projects may be among these too.
      const { others } = problemsOf({ modules, errors, reason }, project, vitest.config.root)
      const isTaken = present.some(({ id }) => id === options.runId)
      const { dir, result } = await mergeShards(shards, {
        runsDir,
        runId: isTaken ? `${options.runId}-merged` : options.runId,
        others,
      })
      setExitCode(result)
      const parts = [failuresText(dir, undefined, modules), runSummary(result, nearPath(dir))]
      print(vitest, `${parts.filter(Boolean).join('\n\n')}\n`)
    } catch (error) {
      failLoudly(messageOf(error))
    }
  }
}
