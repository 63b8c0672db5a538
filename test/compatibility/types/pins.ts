// Compiles only while today's entry points offer all that the release's did. An error names each place that breaks.
import type * as vitest from 'vitest'
import type * as agent from '../../../src/agent.js'
import type * as index from '../../../src/index.js'
import type * as judge from '../../../src/judge.js'
import type * as plugin from '../../../src/plugin.js'
import type * as store from '../../../src/store.js'
import type * as testing from '../../../src/testing.js'
import type { vitest as oldVitest } from '../fixtures/release/types/matchers/types.js'
import type * as oldAgent from '../fixtures/release/types/src/agent.js'
import type * as oldIndex from '../fixtures/release/types/src/index.js'
import type * as oldJudge from '../fixtures/release/types/src/judge.js'
import type * as oldPlugin from '../fixtures/release/types/src/plugin.js'
import type * as oldStore from '../fixtures/release/types/src/store.js'
import type * as oldTesting from '../fixtures/release/types/src/testing.js'
import type { Breaks } from './breaks.js'

type None<Found extends never> = Found
/** The rest of `test` is Vitest's own, and program.ts uses it. */
type Ours = 'cases' | 'batch'
type Row = { cents: number }

export type Pins = [
  None<Breaks<oldVitest.Matchers, Pick<vitest.Assertion, keyof oldVitest.Matchers>, 'out', 'expect(run)'>>,
  None<Breaks<oldIndex.CaseOptions, vitest.TestOptions, 'in', 'TestOptions'>>,
  None<Breaks<Pick<typeof oldIndex.test, Ours>, Pick<typeof index.test, Ours>, 'out', 'test'>>,
  None<Breaks<Omit<typeof oldIndex, 'test'>, typeof index, 'out', 'index'>>,
  None<Breaks<oldIndex.BatchOptions, index.BatchOptions, 'in', 'BatchOptions'>>,
  None<Breaks<oldIndex.CaseOptions, index.CaseOptions, 'in', 'CaseOptions'>>,
  None<Breaks<oldIndex.ClaudeCodeOptions, index.ClaudeCodeOptions, 'in', 'ClaudeCodeOptions'>>,
  None<Breaks<oldIndex.CodeJudgeOptions, index.CodeJudgeOptions, 'in', 'CodeJudgeOptions'>>,
  None<Breaks<oldIndex.CodexOptions, index.CodexOptions, 'in', 'CodexOptions'>>,
  None<Breaks<oldIndex.Dataset<Row>, index.Dataset<Row>, 'out', 'Dataset'>>,
  None<Breaks<oldIndex.DatasetCase<Row>, index.DatasetCase<Row>, 'out', 'DatasetCase'>>,
  None<Breaks<oldIndex.DatasetOptions<Row>, index.DatasetOptions<Row>, 'in', 'DatasetOptions'>>,
  None<Breaks<oldIndex.DescribedCall, index.DescribedCall, 'in', 'DescribedCall'>>,
  None<Breaks<Pick<oldIndex.EvalTest, Ours>, Pick<index.EvalTest, Ours>, 'out', 'EvalTest'>>,
  None<Breaks<oldIndex.ExecOptions, index.ExecOptions, 'in', 'ExecOptions'>>,
  None<Breaks<oldIndex.ExecResult, index.ExecResult, 'out', 'ExecResult'>>,
  None<Breaks<oldIndex.Grade, index.Grade, 'in', 'Grade'>>,
  None<Breaks<oldIndex.GradeContext, index.GradeContext, 'out', 'GradeContext'>>,
  None<Breaks<oldIndex.Include, index.Include, 'in', 'Include'>>,
  None<Breaks<oldIndex.Judge, index.Judge, 'out', 'Judge'>>,
  None<Breaks<oldIndex.JudgeModel, index.JudgeModel, 'in', 'JudgeModel'>>,
  None<Breaks<oldIndex.JudgeOptions, index.JudgeOptions, 'in', 'JudgeOptions'>>,
  None<Breaks<oldIndex.LlmCall, index.LlmCall, 'out', 'LlmCall'>>,
  None<Breaks<oldIndex.MatcherVerdict, index.MatcherVerdict, 'in', 'MatcherVerdict'>>,
  None<Breaks<oldIndex.ModelJudgeOptions, index.ModelJudgeOptions, 'in', 'ModelJudgeOptions'>>,
  None<Breaks<oldIndex.Preset, index.Preset, 'out', 'Preset'>>,
  None<Breaks<oldIndex.Probe, index.Probe, 'in', 'Probe'>>,
  None<Breaks<oldIndex.ProbeFamily, index.ProbeFamily, 'in', 'ProbeFamily'>>,
  None<Breaks<oldIndex.RowSchema<Row>, index.RowSchema<Row>, 'in', 'RowSchema'>>,
  None<Breaks<oldIndex.Run, index.Run, 'out', 'Run'>>,
  None<Breaks<oldIndex.RunRecord, index.RunRecord, 'out', 'RunRecord'>>,
  None<Breaks<oldIndex.ScorerJudgeOptions, index.ScorerJudgeOptions, 'in', 'ScorerJudgeOptions'>>,
  None<Breaks<oldIndex.ToolCall, index.ToolCall, 'out', 'ToolCall'>>,
  None<Breaks<oldIndex.WireCall, index.WireCall, 'in', 'WireCall'>>,
  None<Breaks<oldIndex.WorkspaceOptions, index.WorkspaceOptions, 'in', 'WorkspaceOptions'>>,
  None<Breaks<typeof oldPlugin, typeof plugin, 'out', 'plugin'>>,
  None<Breaks<oldPlugin.EvalsOptions, plugin.EvalsOptions, 'in', 'EvalsOptions'>>,
  None<Breaks<typeof oldAgent, typeof agent, 'out', 'agent'>>,
  None<Breaks<oldAgent.DescribedCall, agent.DescribedCall, 'in', 'DescribedCall'>>,
  None<Breaks<oldAgent.WireCall, agent.WireCall, 'in', 'WireCall'>>,
  None<Breaks<typeof oldJudge, typeof judge, 'out', 'judge'>>,
  None<Breaks<oldJudge.CodeJudgeOptions, judge.CodeJudgeOptions, 'in', 'CodeJudgeOptions'>>,
  None<Breaks<oldJudge.Grade, judge.Grade, 'in', 'Grade'>>,
  None<Breaks<oldJudge.GradeContext, judge.GradeContext, 'out', 'GradeContext'>>,
  None<Breaks<oldJudge.Include, judge.Include, 'in', 'Include'>>,
  None<Breaks<oldJudge.Judge, judge.Judge, 'out', 'Judge'>>,
  None<Breaks<oldJudge.JudgeModel, judge.JudgeModel, 'in', 'JudgeModel'>>,
  None<Breaks<oldJudge.JudgeOptions, judge.JudgeOptions, 'in', 'JudgeOptions'>>,
  None<Breaks<oldJudge.ModelJudgeOptions, judge.ModelJudgeOptions, 'in', 'ModelJudgeOptions'>>,
  None<Breaks<oldJudge.Probe, judge.Probe, 'in', 'Probe'>>,
  None<Breaks<oldJudge.ProbeFamily, judge.ProbeFamily, 'in', 'ProbeFamily'>>,
  None<Breaks<oldJudge.ScorerJudgeOptions, judge.ScorerJudgeOptions, 'in', 'ScorerJudgeOptions'>>,
  None<Breaks<typeof oldStore, typeof store, 'out', 'store'>>,
  None<Breaks<oldStore.Assertion, store.Assertion, 'out', 'Assertion'>>,
  None<Breaks<oldStore.Block, store.Block, 'out', 'Block'>>,
  None<Breaks<oldStore.Grading, store.Grading, 'out', 'Grading'>>,
  None<Breaks<oldStore.Item, store.Item, 'out', 'Item'>>,
  None<Breaks<oldStore.LlmCall, store.LlmCall, 'out', 'LlmCall'>>,
  None<Breaks<oldStore.OpenOptions, store.OpenOptions, 'in', 'OpenOptions'>>,
  None<Breaks<oldStore.RunConfig, store.RunConfig, 'out', 'RunConfig'>>,
  None<Breaks<oldStore.RunRecord, store.RunRecord, 'out', 'RunRecord'>>,
  None<Breaks<oldStore.RunResult, store.RunResult, 'out', 'RunResult'>>,
  None<Breaks<oldStore.Status, store.Status, 'out', 'Status'>>,
  None<Breaks<oldStore.Step, store.Step, 'out', 'Step'>>,
  None<Breaks<oldStore.StoredRun, store.StoredRun, 'out', 'StoredRun'>>,
  None<Breaks<oldStore.Thread, store.Thread, 'out', 'Thread'>>,
  None<Breaks<oldStore.ToolCall, store.ToolCall, 'out', 'ToolCall'>>,
  None<Breaks<oldStore.Verdict, store.Verdict, 'out', 'Verdict'>>,
  None<Breaks<typeof oldTesting, typeof testing, 'out', 'testing'>>,
  None<Breaks<oldTesting.RawReply, testing.RawReply, 'in', 'RawReply'>>,
  None<Breaks<oldTesting.Script, testing.Script, 'in', 'Script'>>,
  None<Breaks<oldTesting.ScriptedProvider, testing.ScriptedProvider, 'out', 'ScriptedProvider'>>,
  None<Breaks<oldTesting.ScriptedProviderOptions, testing.ScriptedProviderOptions, 'in', 'ScriptedProviderOptions'>>,
  None<Breaks<oldTesting.ScriptedReply, testing.ScriptedReply, 'in', 'ScriptedReply'>>,
  None<Breaks<oldTesting.ScriptedRequest, testing.ScriptedRequest, 'out', 'ScriptedRequest'>>,
  None<Breaks<oldTesting.ScriptedToolCall, testing.ScriptedToolCall, 'in', 'ScriptedToolCall'>>,
  None<Breaks<oldTesting.ScriptedUsage, testing.ScriptedUsage, 'in', 'ScriptedUsage'>>,
  None<Breaks<oldTesting.StructuredReply, testing.StructuredReply, 'in', 'StructuredReply'>>,
]
