// The sources of a tool's answer, in the order in which they are asked.
import type { ToolSource } from '../attempt/answer.js'
import type { Scope } from '../attempt/scope.js'
import type { ToolSourceSpec } from '../plan/answer-plan.js'
import { settingOf } from '../plan/tool-policies.js'
import { cannedSource, mockSource } from './tool-mocks.js'
import { toolRecordingSource } from './tool-recording.js'

function sourceOf(spec: ToolSourceSpec): ToolSource {
  if (spec.kind === 'recording') return toolRecordingSource(spec)
  return () => (spec.kind === 'refusal' ? { from: 'refusal', reason: spec.reason } : { from: spec.kind })
}

/** The test's own answers, and then those of the tool's policy. */
export function toolSourcesOf({ attempt: { plan }, actor }: Scope, tool: string): ToolSource[] {
  const { policies, sources } = plan.answers.tools
  const byPolicy = sources[actor.kind === 'agent' ? 'agent' : 'test']
  return [mockSource, cannedSource, ...byPolicy[settingOf(policies, tool)?.policy ?? 'live'].map(sourceOf)]
}
