// An experiment runs a case's trials each in its own way. Everything below the plan sees only edits and sources.
import type { RequestEdit } from '../edits/types.js'
import type { RunPlan } from './run-plan.js'

/** How one trial of an experiment differs from the rest of its run. */
export interface TrialPlan {
  edits: RequestEdit[]
  /** The folder of a stored attempt whose answers are used until the first request that it did not send. */
  start: string | null
}

/** The trials that an experiment wants of a case; undefined if their number is the test's to say. */
export function plannedTrials({ experiment }: RunPlan, caseId: string): TrialPlan[] | undefined {
  return experiment && Object.hasOwn(experiment, caseId) ? experiment[caseId] : undefined
}

/** The run's plan as it holds for one trial, counted from 1. */
export function planOfTrial(plan: RunPlan, caseId: string, trial: number): RunPlan {
  const own = plannedTrials(plan, caseId)?.[trial - 1]
  if (!own) return plan
  const { answers } = plan
  const start = own.start === null ? [] : [{ kind: 'start', folder: own.start } as const]
  return {
    ...plan,
    requestEdits: [...plan.requestEdits, ...own.edits],
    answers: {
      ...answers,
      models: {
        ...answers.models,
        agent: [...start, ...answers.models.agent],
        test: [...start, ...answers.models.test],
      },
    },
  }
}
