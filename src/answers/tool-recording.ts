// Answers a tool call with what the same call got before.
import type { ToolQuestion, ToolSource } from '../attempt/answer.js'
import { isObject } from '../json/raw.js'
import type { ToolRecording } from '../store/tool-recordings.js'
import { oneLine, plural } from '../text/format.js'
import { CommittedRecordings } from './committed-recordings.js'
import { firstDifference } from './request-view.js'
import { ToolPool } from './tool-pool.js'

/** The arguments that the model sent for this call, where it is certain which call that is. */
function sentArguments({ attempt, call, callId }: ToolQuestion): unknown {
  const asked = attempt.draft.tool_calls.filter((one) =>
    callId ? one.call_id === callId : one.name === call.name && one.result_seen_by === null,
  )
  return asked.length === 1 ? asked[0]?.arguments_parsed : undefined
}

/** How many of the values in two sets of arguments differ. */
function distance(a: unknown, b: unknown): number {
  const areAlike = (isObject(a) && isObject(b)) || (Array.isArray(a) && Array.isArray(b))
  if (!areAlike) return Number(a !== b)
  const [ours, theirs] = [new Map(Object.entries(a)), new Map(Object.entries(b))]
  const keys = [...new Set([...ours.keys(), ...theirs.keys()])]
  return keys.reduce((sum, key) => sum + distance(ours.get(key), theirs.get(key)), 0)
}

function whyMissed({ attempt, call }: ToolQuestion, nth: number): string {
  const pool = attempt.part(ToolPool)
  const text = pool.textOf(call)
  const named = pool.seen().filter(({ name, by_test }) => name === call.name && by_test === call.by_test)
  const [nearest] = named
    .filter(({ unusable }) => !unusable)
    .map((recording) => ({ recording, text: pool.textOf(recording) }))
    .map((one) => ({ ...one, distance: distance(JSON.parse(one.text), JSON.parse(text)) }))
    .sort((a, b) => a.distance - b.distance)
  if (nearest?.text === text) return `This call was made ${nth + 1} times now, and no attempt recorded it that often.`
  if (!nearest) return pool.problem ?? named[0]?.unusable ?? 'No call to this tool is recorded for this case.'
  // One argument is the usual case, and its paths then need no index.
  const only = (all: string): string => (JSON.parse(all).length === 1 ? all.slice(1, -1) : all)
  return (
    `The nearest of ${plural(named.length, 'recorded call')} is ${shown(nearest.recording)}, ` +
    `which differs at ${firstDifference(only(nearest.text), only(text))}`
  )
}

function shown({ name, arguments: first, more_arguments = [] }: Omit<ToolRecording, 'result'>): string {
  return `${oneLine(name)}(${oneLine(JSON.stringify([first, ...more_arguments]).slice(1, -1), 300)})`
}

/** The case's recordings as a source. If they are `required`, a miss is refused with the nearest call. */
export function toolRecordingSource({ required }: { required: boolean }): ToolSource {
  return (question) => {
    const { attempt, call } = question
    const { problem } = attempt.part(CommittedRecordings)
    if (problem) return { from: 'refusal', reason: problem }
    const pool = attempt.part(ToolPool)
    const { found, nth } = pool.next(call, sentArguments(question))
    if (pool.problem) attempt.warn(pool.problem)
    if (found && !found.unusable) return { from: 'recording', recording: found }
    if (!required) return undefined
    const way = attempt.plan.answers.recordings.committed ? 'vitest -u' : "the policy 'auto'"
    const reason =
      `Replay has no answer for ${shown(call)} in ${attempt.draft.case_id}, so the tool did not run. ` +
      `${found?.unusable ?? whyMissed(question, nth)}\n` +
      `Record it with ${way}, which runs the tool, or name an argument that varies in evals({ replay: { ignore } }). ` +
      'To answer it without running the tool, use run.mockTool or tool_results in the row.'
    return { from: 'refusal', reason }
  }
}
