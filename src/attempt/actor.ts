import type { AnswerPlan } from '../plan/answer-plan.js'
import type { CallList } from '../record/call-lists.js'

/** Who makes a call. Only the agent's tools, threads and prompts are part of a record. */
export interface Actor {
  kind: keyof AnswerPlan['models']
  /** A judge's name. */
  name: string | null
  /** The list of the record that gets its model calls. */
  list: CallList
  /** Whether its calls still go out once the attempt has timed out. */
  outlastsDeadline: boolean
  /** Whether mocks and recordings answer its tool calls. If not, a tool that is controlled is refused. */
  getsStandIns: boolean
}

/** The agent under test. */
export const AGENT: Actor = {
  kind: 'agent',
  name: null,
  list: 'llm_calls',
  outlastsDeadline: false,
  getsStandIns: true,
}

/** The test itself: a simulated user, and the code in `run.aside`. */
export const TEST: Actor = { kind: 'test', name: null, list: 'test_calls', outlastsDeadline: false, getsStandIns: true }

/** The test in `run.state`. A recording would show an earlier run's world, so a check of it could not fail. */
export const STATE_READER: Actor = { ...TEST, getsStandIns: false }

/** A judge, which also grades a case that timed out. */
export function judgeActor(name: string): Actor {
  return { kind: 'judge', name, list: 'judge_calls', outlastsDeadline: true, getsStandIns: false }
}
