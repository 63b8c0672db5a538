import { readFileSync } from 'node:fs'
import type { RecordingPlan } from '../plan/answer-plan.js'
import type { RunPlan } from '../plan/run-plan.js'
import type { RunConfig } from '../store/schema.js'
import type { EvalsOptions } from './options.js'

/** The variable that names the file in which a `runrecord` command left its order for the plugin. */
export const LAUNCH_VARIABLE = 'RUNRECORD_LAUNCH'

/** How a command wants Vitest's run to differ from one that the user starts. */
export interface LaunchOrder {
  /** The plugin writes the run's directory into this file. */
  replyTo?: string
  /** Options that win over the config's and the environment's. Null takes one away. */
  options?: { [Name in keyof EvalsOptions]?: EvalsOptions[Name] | null }
  /** Where to make the run, in place of the folder of runs. The replay cache stays where it is. */
  into?: string
  config?: Partial<Pick<RunConfig, 'kind' | 'name' | 'parents' | 'partial'>>
  /** For a re-score, the stored run that stands in for the agent. */
  storedRun?: string
  plan?: Partial<
    Pick<
      RunPlan,
      'onlyCases' | 'exceptCases' | 'promptOverrides' | 'requestEdits' | 'experiment' | 'stopEarly' | 'stem'
    >
  >
  /** Runs whose recordings may answer too, wherever they are kept. */
  recordedIn?: RecordingPlan['runs']
  /** A run whose `plan.exceptCases` are copied into the new one. */
  resumeFrom?: string
  /** Whether to leave out the gates and the report, as for a candidate prompt. */
  bare?: boolean
}

/** The order for this process; an empty one unless a command started it. */
export function readLaunchOrder(): LaunchOrder {
  const path = process.env[LAUNCH_VARIABLE]
  return path ? JSON.parse(readFileSync(path, 'utf8')) : {}
}
