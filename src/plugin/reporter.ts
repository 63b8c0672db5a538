// The Vitest reporter. It turns Vitest's events into the steps of a run, and prints the run's summary.

import { createRequire } from 'node:module'
import colors from 'picocolors'
import type { Reporter, SerializedError, TestCase, TestModule, TestRunEndReason, TestSpecification } from 'vitest/node'
import { labelled, runSummary } from '../../reporters/terminal/summary.js'
import { Coordinator } from '../coordinator/server.js'
import { leaveOutOfReports } from '../host/vitest/default-reporter.js'
import { addLiveLine } from '../host/vitest/reporting.js'
import { nearPath, ownFile } from '../paths/paths.js'
import { sumKnown } from '../record/metrics.js'
import { messageOf } from '../record/storable.js'
import { addSecretsOfEnv } from '../store/credentials.js'
import { askGitAhead } from '../store/git-state.js'
import { failuresText } from './failures.js'
import { finishRun } from './finish-run.js'
import { LiveRun } from './live-run.js'
import { failLoudly, print, setExitCode } from './output.js'
import { type Setup, startRun } from './start-run.js'
import { dropOldWatchRuns, Watch } from './watch.js'

const FULL_OUTPUT = 'Add --reporter=default to see every failure in full.'
const DEFAULT_KEPT_WATCH_RUNS = 20

/** Added beside the user's reporters when the evals project runs. */
export class EvalsReporter implements Reporter {
  readonly #setup: Setup
  readonly #coordinator: Coordinator
  readonly #watch: Watch | undefined
  #run: LiveRun | undefined
  #runs = 0
  #hasLiveLine = false

  constructor(setup: Setup) {
    const { vitest, options, runsDir } = setup
    this.#setup = setup
    this.#watch = vitest.config.watch ? new Watch(vitest, runsDir) : undefined
    askGitAhead(vitest.config.root)
    this.#coordinator = new Coordinator(options, (path, as, by) => {
      const run = this.#run
      this.#watch?.note(path, as, by)
      run?.inTurn(() => run.sources.note(path, as, by))
    })
    addSecretsOfEnv(process.env)
    // On Ctrl-C and SIGTERM Vitest exits without ending the run.
    const onExit = (): void => {
      this.#abandon()
      this.#coordinator.close()
    }
    process.once('exit', onExit)
    vitest.onClose(() => {
      process.off('exit', onExit)
      onExit()
    })
  }

  onInit(): void {
    if (!this.#setup.hasOwnReporter)
      leaveOutOfReports(this.#setup.vitest, ({ runrecord: kept }) => !!kept?.attempts.length && !kept.write_failure)
    this.#hasLiveLine = addLiveLine(
      this.#setup.vitest,
      () => this.#run && labelled([['Evals', this.#run.progress.line()]]),
    )
  }

  async onTestRunStart(all: readonly TestSpecification[]): Promise<void> {
    const { project, order } = this.#setup
    const specs = all.filter((spec) => spec.project === project)
    if (specs.length === 0) return
    this.#abandon()
    this.#watch?.rerunning(specs.map((spec) => spec.moduleId))
    const started = await startRun(this.#setup, specs, await this.#coordinator.open(), ++this.#runs)
    const run = new LiveRun(this.#setup, started)
    this.#run = run
    // What a global setup starts lives in this process, and works for the workers' cases.
    if ([project.config.globalSetup, this.#setup.vitest.config.globalSetup].flat().length > 0)
      createRequire(import.meta.url)(ownFile('preload.cjs')).join({ rules: started.plan.sight })
    project.provide('runrecord' as never, started.plan as never)
    if (order.resumeFrom) {
      const { carryOver } = await import('../../reporters/run-directory/carry-over.js')
      carryOver(order.resumeFrom, run.writer, new Set(started.plan.exceptCases))
    }
  }

  onTestModuleCollected(module: TestModule): void {
    const run = this.#own(module)
    if (!run) return
    run.progress.total += [...module.children.allTests()].length
    run.inTurn(async () => {
      for (const path of await run.sources.noteImports(module.project, module.moduleId)) this.#watch?.noteText(path)
    })
  }

  onTestCaseResult(test: TestCase): void {
    const run = this.#own(test)
    run?.inTurn(() => {
      run.addCase(test)
      if (!this.#hasLiveLine && run.progress.isLineDue())
        print(this.#setup.vitest, labelled([['Evals', run.progress.line()]]))
    })
  }

  onTestModuleEnd(module: TestModule): void {
    const run = this.#own(module)
    run?.inTurn(() => run.addSkipped(module))
  }

  async onTestRunEnd(
    modules: readonly TestModule[],
    errors: readonly SerializedError[],
    reason: TestRunEndReason,
  ): Promise<void> {
    const { options, runsDir } = this.#setup
    const run = this.#run
    if (!run) {
      // `passWithNoTests` must not turn a gate green.
      if (options.gate && !this.#watch) failLoudly('No eval file was found, so the gate is not met.')
      return
    }
    await run.inTurn(() => {})
    try {
      const result = await finishRun(this.#setup, run, { modules, errors, reason }, this.#coordinator.refused)
      this.#run = undefined
      setExitCode(result)
      const hasFailures = result.cases.failed + result.cases.errored > 0
      const changes = await this.#watch?.changes(
        run.writer.tally.cases,
        sumKnown([result.cost_usd, result.judge_cost_usd, result.test_cost_usd]),
      )
      const failures = hasFailures ? failuresText(run.started.dir, run.started.baseline, modules) : ''
      const parts = [
        failures,
        failures && !this.#setup.hasOwnReporter && colors.dim(FULL_OUTPUT),
        runSummary(result, nearPath(run.started.dir)),
        labelled(run.notes),
        changes,
      ]
      print(this.#setup.vitest, `${parts.filter(Boolean).join('\n\n')}\n`)
      if (this.#watch) dropOldWatchRuns(runsDir, run.started.config, options.keepWatchRuns ?? DEFAULT_KEPT_WATCH_RUNS)
    } catch (error) {
      this.#run = undefined
      failLoudly(messageOf(error))
    }
  }

  #own(reported: TestCase | TestModule): LiveRun | undefined {
    return reported.project === this.#setup.project ? this.#run : undefined
  }

  /** Ends a run that Vitest will not end, keeping all that its cases had done. */
  #abandon(): void {
    const run = this.#run
    if (!run) return
    this.#run = undefined
    try {
      run.close(true)
      const problem = `The run was interrupted. \`runrecord resume ${run.started.config.run_id}\` runs the rest.`
      const stopped = { by: 'interrupt', problem } as const
      const result = run.writer.finish({
        status: 'incomplete',
        exit_code: 1,
        problems: [problem, ...run.problems],
        stopped,
      })
      process.stderr.write(`\n${runSummary(result, nearPath(run.started.dir))}\n`)
      process.exitCode ||= 1
    } catch (error) {
      failLoudly(messageOf(error))
    }
  }
}
