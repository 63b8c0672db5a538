// Makes the run's directory, and the plan that workers are given.

import { existsSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { TestProject, TestSpecification, Vitest } from 'vitest/node'
import { allFilesOf, picksTests as picksTestsOf } from '../host/vitest/selection.js'
import { groupBy } from '../json/maps.js'
import { tryParse } from '../json/raw.js'
import { fromRoot } from '../paths/paths.js'
import { planAnswers } from '../plan/answer-plan.js'
import { type RunPlan, runPlan } from '../plan/run-plan.js'
import { fileStem } from '../record/case-id.js'
import { toStorable } from '../record/storable.js'
import { createRun, ownVersion } from '../store/create-run.js'
import { readIfThere } from '../store/files.js'
import { findRuns } from '../store/find-runs.js'
import { gitState } from '../store/git-state.js'
import { IN_RUN, IN_RUNS, PROMOTED_RECORDINGS } from '../store/layout.js'
import type { RunReader } from '../store/open-run.js'
import { copyPromptTexts } from '../store/prompt-texts.js'
import type { RunConfig } from '../store/schema.js'
import type { CommittedUpdate } from './committed-update.js'
import { findBaseline, findNamed } from './conclude.js'
import type { LaunchOrder } from './launch-order.js'
import type { EvalsOptions } from './options.js'
import { dealOut } from './shards.js'

/** What the plugin knows for as long as Vitest lives. */
export interface Setup {
  vitest: Vitest
  project: TestProject
  options: EvalsOptions
  order: LaunchOrder
  /** Whether the user named a reporter. If not, our reasons stand in for Vitest's list of failures. */
  hasOwnReporter: boolean
  runsDir: string
  /** The eval files of all shards together, once Vitest has sharded them. */
  beforeSharding: () => TestSpecification[] | undefined
}

/** A run that has just been made. */
export interface StartedRun {
  dir: string
  config: RunConfig
  plan: RunPlan
  /** The cache that keeps what this run records; null if it adds nothing to one. */
  cacheDir: string | null
  /** What keeps its `replay.dir` in step, if it has one. */
  committed: CommittedUpdate | undefined
  baseline: RunReader | undefined
  /** Whether tests were chosen by tag, line or id, which leaves the others looking skipped. */
  picksTests: boolean
}

/** Replay reads a live run where it is. Other runs are dropped in time, or mostly replayed, so what they add is cached. */
function isOwnRecording({ kind, mode }: RunConfig): boolean {
  return kind === 'run' && mode === 'live'
}

/** Files whose stem equals another's, or is a folder on the way to another's. */
function ambiguousAmong(files: readonly string[]): string[] {
  const byStem = groupBy(files, fileStem)
  const ambiguous = files.flatMap((file) => {
    const names = fileStem(file).split('/')
    const rivals = names.flatMap((_, at) => byStem.get(names.slice(0, at + 1).join('/')) ?? [])
    return rivals.length > 1 ? rivals : []
  })
  return [...new Set(ambiguous)]
}

/** Starts a run of these eval files. `nth` counts the runs of one watch session from 1. */
export async function startRun(
  setup: Setup,
  specs: readonly TestSpecification[],
  coordinator: { address: string; folder: string },
  nth: number,
): Promise<StartedRun> {
  const { vitest, project, options, order, runsDir } = setup
  const { root, watch, shard = null, tagsFilter } = vitest.config
  const [git, testFiles] = await Promise.all([gitState(root), allFilesOf(project, runsDir)])
  // Vitest 5 shards before a run starts, and 4 after.
  const chosen = setup.beforeSharding() ?? specs
  const files = chosen.map((spec) => fromRoot(root, spec.moduleId)).sort()
  const pattern = vitest.getGlobalTestNamePattern()
  const picksTests = !!tagsFilter?.length || chosen.some(picksTestsOf)
  const running = new Set(files)
  const filtered = testFiles.some((file) => !running.has(fromRoot(root, file))) || !!pattern || picksTests

  // Named before the new run exists, so that `latest` is not the new run itself.
  const from = options.replay?.from === undefined ? undefined : findNamed(options.replay.from, options.name, runsDir)
  const baseline = order.bare || watch || shard ? undefined : findBaseline(options.gate, options.name, runsDir)
  const committed = options.replay?.dir === undefined || from ? null : resolve(root, options.replay.dir)
  const promoted = resolve(root, PROMOTED_RECORDINGS)
  // A run that a command started for its own ends, such as a search's, must not rewrite the suite's recordings.
  const isOwnRun = !order.bare && !order.storedRun && !order.into && !order.plan?.experiment
  const isUpdating = committed !== null && isOwnRun && vitest.snapshot.options.updateSnapshot === 'all'
  const mode = isUpdating ? 'auto' : (options.mode ?? (from ? 'replay' : watch ? 'auto' : 'live'))
  // What passes on this machine must pass in a fresh clone, so nothing else then answers.
  const hasOneSource = from !== undefined || isUpdating || (committed !== null && mode === 'replay')
  const others = mode === 'live' || hasOneSource ? [] : findRuns(runsDir, { onDamage() {} })
  const recorded = from
    ? [from]
    : others.filter(({ config }) => isOwnRecording(config) && config.name === (options.name ?? null))

  const { dir, config } = createRun(order.into ?? runsDir, {
    run_id: options.runId && (nth > 1 ? `${options.runId}-${nth}` : shardId(setup, options.runId)),
    name: order.into ? null : (options.name ?? null),
    kind: watch ? 'watch' : 'run',
    partial: watch || filtered || !!order.plan?.onlyCases,
    mode,
    git,
    versions: { runrecord: ownVersion(), vitest: vitest.version, node: process.versions.node },
    options: toStorable(options) as RunConfig['options'],
    files,
    vitest_args: placeArgs(vitest),
    name_pattern: pattern?.source ?? null,
    shard,
    ...order.config,
  })
  if (order.replyTo) writeFileSync(order.replyTo, dir)
  // A re-score calls no agent, so no worker reads the prompts that its records name.
  const { storedRun } = order
  if (storedRun) copyPromptTexts(storedRun, dir)

  const ownCache = join(runsDir, IN_RUNS.replay, options.name ?? '')
  // A search tries many prompts, whose recordings must not push out those of the user's own.
  const cacheDir = config.kind === 'candidate' ? join(ownCache, '.candidates') : ownCache
  const plan = runPlan({
    runId: config.run_id,
    runDir: dir,
    runsDir,
    root,
    git,
    prices: options.prices ?? {},
    answers: planAnswers({
      mode,
      storedRun,
      tools: options.tools,
      isUpdating,
      recordings: {
        runs: [
          ...recorded.map((run) => ({ dir: run.dir, started_at: run.config.started_at })),
          ...(order.recordedIn ?? []),
        ],
        caches: hasOneSource ? [] : [...new Set([ownCache, cacheDir])],
        committed,
        ...(!from && existsSync(promoted) && { promoted }),
        suiteFolder: hasOneSource ? null : join(runsDir, options.name ?? ''),
        ignore: options.replay?.ignore ?? [],
      },
    }),
    trials: options.trials ?? 1,
    minTrialPassRate: options.minTrialPassRate ?? 1,
    // A judge's gate needs its verdict and its mean over all trials, which the case's verdict does not settle.
    stopEarly: { byDefault: options.stopEarly ?? false, exceptJudges: Object.keys(options.gate?.judges ?? {}) },
    outputs: options.outputs ?? [],
    traces: { stdout: true, stderr: true, events: true, metrics: true, ...options.traces },
    coordinator: coordinator.address,
    sight: {
      folder: coordinator.folder,
      sealed: mode === 'replay',
      hosts: options.hosts ?? {},
      programs: options.programs ?? {},
    },
    metered: options.concurrency !== undefined || options.budgetUsd !== undefined,
    linkRecords:
      vitest.config.ui || vitest.config.reporters.some((reporter) => Array.isArray(reporter) && reporter[0] === 'html'),
    ambiguousFiles: ambiguousAmong(testFiles.map((file) => fromRoot(root, file))),
    shard: shard && { ...shard, ...dealOut(chosen, shard) },
    ...order.plan,
  })
  return {
    dir,
    config,
    plan,
    cacheDir: storedRun || plan.experiment || isOwnRecording(config) ? null : cacheDir,
    committed:
      committed === null || !isOwnRun
        ? undefined
        : new (await import('./committed-update.js')).CommittedUpdate(plan, committed, isUpdating),
    baseline,
    picksTests,
  }
}

/** The shards of one run may all be given its id. In one folder, all but the first then need a name of their own. */
function shardId({ vitest, options, runsDir }: Setup, id: string): string {
  const { shard } = vitest.config
  const taken = shard && readIfThere(join(runsDir, options.name ?? '', id, IN_RUN.config))
  const other = taken && (tryParse(taken.toString()) as Partial<RunConfig> | undefined)?.shard
  return shard && other && other.index !== shard.index ? `${id}-shard-${shard.index}` : id
}

function placeArgs({
  config: { root },
  vite: {
    config: { configFile },
  },
}: Vitest): string[] {
  const from = fromRoot(process.cwd(), root)
  return [from === '' ? [] : `--root=${from}`, configFile ? `--config=${fromRoot(root, configFile)}` : []].flat()
}
