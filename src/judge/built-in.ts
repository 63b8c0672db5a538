import { UserError } from '../errors/user-error.js'
import { FUNCTION, oneOf } from '../options/rules.js'
import { gapHiding } from '../record/gaps.js'
import type { RunRecord } from '../record/schema.js'
import { asText } from '../text/format.js'
import { MODES, matchExpected } from './expected.js'
import { codeJudge, modelJudge } from './kinds.js'
import { COMMON, checkJudgeOptions, MODEL } from './options.js'
import { hasTrajectory, inputOf, refuseGap, SECTIONS, type Section, sourcesOf } from './sections.js'
import type { Grade, Judge, JudgeOptions, ModelJudgeOptions } from './types.js'

type BuiltInOptions = Omit<ModelJudgeOptions, 'name' | 'rubric'> & { name?: string }

const GOAL_MET = `Decide whether the agent achieved the goal. If no goal is given, the goal is what the input asks for.

PASS if every part of the goal was achieved and, where an expected answer is given, the output agrees with it in substance. Wording, length and tone do not count.

FAIL if a part is missing or wrong, or if the agent only promises or claims to have done it. Where a trajectory is given, it is what really happened: an action that it does not show, or that ended in an error, was not done.`

const FAITHFUL = `Decide whether the output is faithful to the sources and the input.

Take each factual claim of the output in turn. A claim is supported if the sources or the input state it, or if it follows from them by plain reasoning. Your own knowledge does not count as support, even where the claim is true. Courtesies, questions and admissions of not knowing are not claims.

PASS if every claim is supported. FAIL if any is unsupported or contradicted, and name it in the evidence. The score is the share of claims that are supported.`

/** A model judge of whether the agent achieved the case's `goal`, going by its tool calls where they were captured. */
export function goalMet(options: BuiltInOptions): Judge {
  checkJudgeOptions('goalMet()', options ?? {}, MODEL, ['model'])
  const more = (record: RunRecord): Section[] => {
    if (record.goal === null && inputOf(record) === null)
      throw new UserError('The case has neither a goal nor an input.')
    refuseGap(gapHiding(record, ['tool_calls']))
    return hasTrajectory(record) && !options.include?.includes('trajectory') ? SECTIONS.trajectory(record) : []
  }
  return modelJudge(
    { ...options, name: options.name ?? 'goal_met', rubric: GOAL_MET },
    { ref: 'built-in:goalMet', more },
  )
}

/** A model judge of whether every claim of the output is supported by what the agent was given, or by `sources`. */
export function faithful(options: BuiltInOptions & { sources?(record: RunRecord): string | readonly string[] }): Judge {
  checkJudgeOptions('faithful()', options ?? {}, { ...MODEL, sources: FUNCTION }, ['model'])
  const more = (record: RunRecord): Section[] => {
    const sources = [(options.sources ?? sourcesOf)(record) ?? []].flat()
    if (sources.length === 0 && (options.sources || inputOf(record) === null)) {
      throw new UserError('The record has no sources to check the output against.')
    }
    return sources.map((text) => ['source', asText(text)])
  }
  return modelJudge(
    { ...options, name: options.name ?? 'faithful', rubric: FAITHFUL },
    { ref: 'built-in:faithful', more, code: options.sources },
  )
}

/**
 * A code judge of the output against the case's `expected`: the same text (`exact`, for `expected` text by default),
 * text that `contains` it or each of a list, or the same `json` in any key order (by default for any other `expected`).
 */
export function matchesExpected(options: Partial<JudgeOptions> & { mode?: 'exact' | 'contains' | 'json' } = {}): Judge {
  checkJudgeOptions('matchesExpected()', options, { ...COMMON, mode: oneOf(Object.keys(MODES)) })
  const grade = (record: RunRecord): Grade => matchExpected(record, options.mode)
  return codeJudge({ ...options, name: options.name ?? 'matches_expected', grade }, ['matchesExpected', options.mode])
}
