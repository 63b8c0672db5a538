// Makes the run's directory, and the session that workers are given.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { TestProject, TestSpecification, Vitest } from 'vitest/node'
import type { Session } from '../capture/session.js'
import { fileStem } from '../fixture/case-ids.js'
import { toStorable } from '../record/storable.js'
import { createRun, ownVersion } from '../store/create-run.js'
import { findRun } from '../store/find-runs.js'
import { fromRoot } from '../store/folders.js'
import { gitState } from '../store/git-state.js'
import type { Run } from '../store/open-run.js'
import type { RunConfig } from '../store/schema.js'
import type { LaunchOrder } from './launch-order.js'
import type { EvalsOptions } from './options.js'

/** What the plugin knows for as long as Vitest lives. */
export interface Setup {
  vitest: Vitest
  project: TestProject
  options: EvalsOptions
  order: LaunchOrder
  runsDir: string
}

/** A run that has just been made. */
export interface StartedRun {
  dir: string
  config: RunConfig
  session: Session
  cacheDir: string
  baseline: Run | undefined
}

/** Files whose stem equals another's, or is a folder on the way to another's. */
function ambiguousAmong(files: readonly string[]): string[] {
  const byStem = new Map<string, string[]>()
  for (const file of files) byStem.set(fileStem(file), [...(byStem.get(fileStem(file)) ?? []), file])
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
  coordinator: string,
  nth: number,
): Promise<StartedRun> {
  const { vitest, project, options, order, runsDir } = setup
  const { root, watch, shard = null, tagsFilter } = vitest.config
  const [git, { testFiles }] = await Promise.all([gitState(root), project.globTestFiles()])
  const files = specs.map((spec) => fromRoot(root, spec.moduleId))
  const pattern = vitest.getGlobalTestNamePattern()
  const filtered =
    files.length < testFiles.length || !!pattern || !!tagsFilter?.length || specs.some((spec) => spec.testLines?.length)

  // Named before the new run exists, so that `latest` is not the new run itself.
  const inScope = (ref: string): string =>
    options.name && /^(?:latest|previous)$/.test(ref) ? `${options.name}/${ref}` : ref
  const from = options.replay?.from === undefined ? undefined : findRun(inScope(options.replay.from), runsDir)
  const against = order.bare || watch ? undefined : options.gate?.baseline
  const baseline = against === undefined ? undefined : findBaseline(inScope(against), runsDir)
  const mode = options.mode ?? (from ? 'replay' : watch ? 'auto' : 'live')

  const { dir, config } = createRun(order.into ?? runsDir, {
    run_id: options.runId && nth > 1 ? `${options.runId}-${nth}` : options.runId,
    name: order.into ? null : (options.name ?? null),
    kind: watch ? 'watch' : 'run',
    partial: watch || filtered || shard !== null || !!order.session?.onlyCases,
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

  const cacheDir = join(runsDir, '.cache', 'replay', options.name ?? '')
  const session: Session = {
    runId: config.run_id,
    runDir: dir,
    runsDir,
    root,
    git,
    prices: options.prices ?? {},
    mode,
    replaySource: from ? { run: from.dir } : { cache: cacheDir },
    replayIgnore: options.replay?.ignore ?? [],
    trials: options.trials ?? 1,
    minTrialPassRate: options.minTrialPassRate ?? 1,
    outputs: options.outputs ?? [],
    traces: { stdout: true, stderr: true, events: true, metrics: true, ...options.traces },
    coordinator,
    metered: options.concurrency !== undefined || options.budgetUsd !== undefined,
    ambiguousFiles: ambiguousAmong(testFiles.map((file) => fromRoot(root, file))),
    shard,
    rescoreFrom: null,
    onlyCases: null,
    exceptCases: [],
    promptOverrides: { files: {}, named: {} },
    ...order.session,
  }
  return { dir, config, session, cacheDir, baseline }
}

/** A suite's first run has no `latest` to be compared with. A run that is named must be there. */
function findBaseline(ref: string, runsDir: string): Run | undefined {
  try {
    return findRun(ref, runsDir, { comparable: true })
  } catch (error) {
    if (/(?:^|\/)latest$/.test(ref)) return undefined
    throw error
  }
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
