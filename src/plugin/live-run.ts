// One run while Vitest is at work on it: takes each case's pointer, reads its records, and adds them to the run.

import { join } from 'node:path'
import type { RunnerTestCase, RunnerTestFile } from 'vitest'
import type { TestCase, TestModule } from 'vitest/node'
import { RunWriter } from '../../reporters/run-directory/writer.js'
import { Progress } from '../../reporters/terminal/progress.js'
import { caseIds } from '../fixture/case-ids.js'
import { containsOnly, taskOf } from '../host/vitest/reporting.js'
import { fromRoot } from '../paths/paths.js'
import { blankRecord } from '../record/blank.js'
import { spendOf } from '../record/metrics.js'
import { messageOf } from '../record/storable.js'
import { removeCaseClaims } from '../store/claims.js'
import { writeFailure } from '../store/files.js'
import { attemptFolder } from '../store/folders.js'
import { addToCache, type FreshRecord, readFreshRecord } from '../store/replay-cache.js'
import { Sources } from './sources.js'
import type { Setup, StartedRun } from './start-run.js'
import { UnusedPatterns } from './unused-patterns.js'

/** A run in progress. */
export class LiveRun {
  readonly started: StartedRun
  readonly writer: RunWriter
  readonly sources: Sources
  readonly unusedPatterns = new UnusedPatterns()
  /** What to say below the run's summary, by label. */
  readonly notes: [label: string, lines: string[]][] = []
  readonly progress = new Progress()
  /** What went wrong in keeping the run. No gate forgives these. */
  readonly problems = new Set<string>()
  /** Whether a `.only` left cases out. */
  narrowed = false
  readonly #setup: Setup
  #queue: Promise<unknown> = Promise.resolve()
  #closed = false

  constructor(setup: Setup, started: StartedRun) {
    this.#setup = setup
    this.started = started
    this.writer = new RunWriter(started)
    this.sources = new Sources(started.dir, started.plan.root)
  }

  /** Runs a step after those before it. Its failure fails the run, and does not stop it. */
  inTurn(step: () => unknown): Promise<unknown> {
    this.#queue = this.#queue
      .then(() => this.#closed || step())
      .catch((error) => this.problems.add(messageOf(error?.syscall ? writeFailure(this.started.dir, error) : error)))
    return this.#queue
  }

  /** Adds a case that a worker has finished. */
  addCase(test: TestCase): void {
    const pointer = test.meta().runrecord
    if (pointer?.write_failure) this.problems.add(pointer.write_failure)
    if (pointer?.left_out) this.progress.total--
    const stored = (pointer?.attempts ?? []).map((folder) => readFreshRecord(join(this.started.dir, folder)))
    // An attempt that was cut short has only its journal, and is recovered when the run ends.
    if (stored.length === 0 || !stored.every((one) => one !== undefined)) return
    const records = stored.map(({ record }) => record)
    const { verdict } = this.writer.addCase(records, this.sources.codeOf(records[0]?.file ?? null))
    this.progress.add(
      verdict === 'PASS',
      records.reduce((total, record) => total + spendOf(record), 0),
    )
    this.unusedPatterns.addCase(records, pointer?.tool_patterns)
    for (const one of stored) this.#cache(one)
    this.started.committed?.addCase(stored)
  }

  #cache(stored: FreshRecord | undefined): void {
    if (stored && this.started.cacheDir !== null) addToCache(this.started.cacheDir, stored)
  }

  /**
   * Adds a file's tests that were marked to be skipped, or that a dead worker never started. Those that a filter left
   * out are not part of the run.
   */
  addSkipped(module: TestModule): void {
    const { plan, config } = this.started
    const file = taskOf<RunnerTestFile>(module)
    const pattern = config.name_pattern === null ? undefined : this.#setup.vitest.getGlobalTestNamePattern()
    const neverRan = [...module.children.allTests('skipped'), ...module.children.allTests('pending')]
      .map(taskOf<RunnerTestCase>)
      .filter(({ meta }) => !meta.runrecord?.attempts.length && !meta.runrecord?.left_out)
    this.progress.total -= neverRan.length
    if (config.shard) file.meta.runrecord_shard = { run_id: config.run_id, index: config.shard.index }
    // Vitest 5 says so itself, also of a test that is not declared through this package.
    if (containsOnly(file)) file.meta.runrecord_only = true
    this.narrowed ||= file.meta.runrecord_only === true
    if (neverRan.length === 0 || file.meta.runrecord_only || this.started.picksTests) return
    const ids = caseIds(file, plan.root, plan.stem)
    const known = new Set([...this.writer.tally.cases.map(({ id }) => id)])
    for (const test of neverRan) {
      const case_id = test.meta.runrecord?.case_id ?? ids.get(test) ?? test.name
      // A file whose tests are all skipped is never planned, so its home shard speaks for it.
      const isOurs = test.meta.runrecord !== undefined || plan.shard?.home.includes(file.filepath) !== false
      const isMarked = isOurs && (test.mode === 'skip' || test.mode === 'todo')
      // Only the worker knew which tests were another shard's, or not among the chosen cases.
      const isCutOff = test.mode === 'run' && !test.result && !plan.shard && !plan.onlyCases
      if (
        !(isMarked || isCutOff) ||
        known.has(case_id) ||
        (pattern && !pattern.test(test.fullTestName.replaceAll(' > ', ' ')))
      )
        continue
      const skipped = {
        case_id,
        file: fromRoot(plan.root, file.filepath),
        status: 'skipped',
        skip_reason: isCutOff ? 'Not started: the run ended first.' : null,
        tags: test.tags ?? [],
      } as const
      this.writer.writeCase([blankRecord({ ...skipped, git_sha: plan.git.sha, git_dirty: plan.git.dirty })])
    }
  }

  /** Takes no more cases from Vitest, and adds those that only the disk knows of. */
  close(recover: boolean): void {
    this.#closed = true
    removeCaseClaims(this.started.dir)
    if (!recover) return
    const problems = this.writer.recover(
      (file) => this.sources.codeOf(file),
      (record) => this.#cache(readFreshRecord(join(this.started.dir, attemptFolder(record)))),
    )
    for (const problem of problems) this.problems.add(problem)
  }
}
