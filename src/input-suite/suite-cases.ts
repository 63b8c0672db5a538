// A suite's inputs as tests, in the worker.
import { resolve } from 'node:path'
import { inject, type RunnerTestCase } from 'vitest'
import type { Attempt } from '../attempt/attempt.js'
import { evalFile, noteDataset } from '../attempt/eval-file.js'
import { currentScope } from '../attempt/scope.js'
import { test } from '../fixture/api.js'
import { keepSettings } from '../fixture/settings.js'
import { currentSuite } from '../host/vitest/collector.js'
import { goalMet } from '../judge/built-in.js'
import { findRubric } from '../judge/rubric-file.js'
import type { Judge, JudgeModel } from '../judge/types.js'
import { toStorable } from '../record/storable.js'
import { agentIn } from './agent-ref.js'
import { inWorkdir } from './in-workdir.js'
import type { Inputs } from './inputs.js'
import { labelOf, PROVIDED, type SuiteSpec } from './suite-spec.js'

type Load = () => Promise<Record<string, unknown>>

/** The user's modules, as the eval file imports them. */
export interface Modules {
  agent: Load
  graders: Load | null
}

const ERRORS = ['errored', 'timed_out', 'killed']

async function gradersOf(load: Load | null, file: string): Promise<(Judge | string)[]> {
  const exported = [(await load?.())?.default ?? []].flat() as (Judge | string)[]
  return exported.map((one) => (typeof one === 'string' ? findRubric(one, file) : one))
}

/** Declares a test for each input. */
export async function declareInputs(modules: Modules): Promise<void> {
  const { spec, inputs } = inject(PROVIDED as never) as { spec: SuiteSpec; inputs: Inputs }
  const plan = evalFile()?.plan
  if (!plan) return
  // Set here, so that it also holds when `resume` or `rescore` starts Vitest.
  plan.stem = ''
  noteDataset(inputs.used)
  const isLive = plan.answers.storedRun === null
  const graders = await gradersOf(modules.graders, resolve(spec.graders ?? ''))
  const goalJudges = spec.model === null ? [] : [goalMet({ model: spec.model as JudgeModel })]
  const module = isLive && inputs.list.some((input) => input.working_dir === null) ? await modules.agent() : {}

  let errored: string | undefined
  const unfinished = new Set<Attempt>()
  function firstError(): string | undefined {
    for (const attempt of unfinished) {
      if (attempt.closed) unfinished.delete(attempt)
      if (ERRORS.includes(attempt.draft.status)) errored ??= attempt.draft.case_id
    }
    return errored
  }

  for (const { id, goal, args, node, working_dir, expected, tags, annotations } of inputs.list) {
    const agent = { ...spec.agent, node: node ?? spec.agent.node }
    const judges = goal === null ? graders : [...graders, ...goalJudges]
    const options = { concurrent: spec.concurrency > 1, tags, judges, goal: goal ?? undefined, expected }
    test(id, options, async ({ run, skip }) => {
      const attempt = currentScope()?.attempt as Attempt
      if (isLive && !spec.continueOnError) {
        if (firstError() !== undefined) skip(`Not started: input ${errored} errored.`)
        unfinished.add(attempt)
      }
      const inSubprocess = isLive && working_dir !== null && inWorkdir(attempt, agent, working_dir)
      // An agent may change what it is given, and a further trial must not see that.
      await run.agent(structuredClone(args), inSubprocess || ((given, more) => agentIn(module, agent)(given, more)))
    })
    keepSettings(currentSuite().tasks.at(-1) as RunnerTestCase, {
      fields: { input: toStorable(args), annotations, agent: labelOf(agent), dataset_version: inputs.version },
    })
  }
}
