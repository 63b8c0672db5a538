export { faithful, goalMet, matchesExpected } from './judge/built-in.js'
export { judge } from './judge/define.js'
export type {
  CodeJudgeOptions,
  Grade,
  GradeContext,
  Include,
  Judge,
  JudgeModel,
  JudgeOptions,
  ModelJudgeOptions,
  Probe,
  ProbeFamily,
  ScorerJudgeOptions,
} from './judge/types.js'
