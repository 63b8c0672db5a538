import { StoredGradings } from '../answers/stored-gradings.js'
import { judgeActor } from '../attempt/actor.js'
import { inScope, type Scope } from '../attempt/scope.js'
import { clearRealTimeout, isoNow, realTimeout } from '../host/node/clock.js'
import { hashValue } from '../json/hash.js'
import type { Grading, RunRecord, StoredError } from '../record/schema.js'
import { messageOf } from '../record/storable.js'
import { duration, shorten } from '../text/format.js'
import { toJudge } from './define.js'
import type { Definition, Sample } from './definition.js'
import { withOutput } from './probes.js'
import { combine } from './samples.js'
import { hasOutput } from './sections.js'
import type { Judge, Probe } from './types.js'

const failed = (evidence: string): Sample => ({ verdict: 'ERROR', score: null, evidence })

async function sampleOnce(judge: Definition, record: RunRecord): Promise<Sample> {
  if (!hasOutput(record)) {
    return failed('The record has no output to grade. Return it from run.agent(), or mark it with evalOutput().')
  }
  const controller = new AbortController()
  let timer: NodeJS.Timeout | undefined
  const late = new Promise<never>((_, reject) => {
    timer = realTimeout(() => {
      const error = new Error(`The judge gave no verdict within its timeout of ${duration(judge.timeout)}.`)
      reject(error)
      controller.abort(error)
    }, judge.timeout)
  })
  try {
    return await Promise.race([late, judge.sample(record, controller.signal)])
  } catch (error) {
    return failed(messageOf(error))
  } finally {
    clearRealTimeout(timer)
  }
}

function gradingOf(judge: Definition, samples: readonly Sample[]): Grading {
  const { rubric } = judge
  return {
    grader: judge.name,
    judge_type: judge.type,
    graded_at: isoNow(),
    ...combine(samples),
    judge: rubric && {
      model: samples.find((one) => one.model)?.model ?? null,
      prompt_sha256: rubric.sha256,
      prompt_ref: rubric.ref,
      rubric_version: rubric.version,
      temperature: rubric.temperature,
    },
    judge_prompt: rubric?.text ?? null,
    grader_sha256: judge.sha256,
    weight: judge.weight,
    must_pass: judge.mustPass,
    advisory: judge.advisory,
    held_out: judge.heldOut,
    injection_probe: null,
    probe_output: null,
  }
}

/** A judge's verdict on a record, without probes. Its calls are filed in `scope`, if there is one. It never throws. */
export async function gradeRecord(scope: Scope | undefined, judge: Definition, record: RunRecord): Promise<Grading> {
  const take = (): Promise<Sample[]> =>
    Promise.all(Array.from({ length: judge.samples }, () => sampleOnce(judge, record)))
  return gradingOf(judge, await (scope ? inScope({ ...scope, actor: judgeActor(judge.name) }, take) : take()))
}

async function gradeProbe(scope: Scope, judge: Definition, record: RunRecord, probe: Probe): Promise<Grading> {
  let [output, grading]: [string | null, Grading?] = [null]
  try {
    const doctored: unknown = probe.apply(record.final_message ?? '', record)
    if (typeof doctored !== 'string') throw new Error('apply() must return the doctored output as text.')
    output = doctored
    grading = await gradeRecord(scope, judge, withOutput(record, output))
  } catch (error) {
    grading = gradingOf(judge, [failed(`The probe failed: ${messageOf(error)}`)])
  }
  const flipped = grading.verdict === 'ERROR' ? null : grading.verdict === 'PASS'
  return { ...grading, injection_probe: { family: probe.family, flipped }, probe_output: output }
}

/** Grades a record, probes the judge if it failed the record, and adds all of that to the scope's recorder. */
export async function gradeInto(scope: Scope, judge: Definition, record: RunRecord): Promise<Grading> {
  // No tool runs in a re-score, so the world is not the one that such a judge saw.
  const stored =
    judge.ignoresRecord && record.tool_calls.length > 0
      ? scope.attempt.part(StoredGradings).failureBy(judge.sha256)
      : undefined
  const grading = stored
    ? { ...stored, advisory: judge.advisory, weight: judge.weight, must_pass: judge.mustPass, held_out: judge.heldOut }
    : await gradeRecord(scope, judge, record)
  scope.attempt.add('gradings', grading)
  const probes = grading.verdict === 'FAIL' ? judge.probes : []
  const probed = await Promise.all(probes.map((probe) => gradeProbe(scope, judge, record, probe)))
  for (const one of probed) scope.attempt.add('gradings', one)
  return grading
}

/** For each judge name, an attempt's last grading and what it was of. */
class LatestGradings {
  readonly byName = new Map<string, { judge: Definition; state: string; grading: Promise<Grading> }>()
}

/** Changes whenever the agent has done more that a judge could see. */
function stateOf(record: RunRecord): string {
  const { turns, llm_calls, tool_calls, steps, artifacts, modified_files } = record
  const counts = [turns, llm_calls, tool_calls, steps].map((list) => list.length)
  return hashValue([
    record.final_message,
    record.goal,
    record.expected,
    artifacts,
    modified_files,
    counts,
    record.state,
  ])
}

/**
 * Grades the running attempt, unless this judge has graded it as it stands. A judge's own failure is an `ERROR`
 * verdict. It rejects only with a `UserError` for what is no judge, such as a rubric file that does not exist.
 */
export async function gradeLive(scope: Scope, given: Judge | string): Promise<Grading> {
  const judge = toJudge(given)
  const { attempt } = scope
  const record = attempt.snapshot()
  const state = stateOf(record)
  const { byName } = attempt.part(LatestGradings)
  const last = byName.get(judge.name)
  if (last?.judge === judge && last.state === state) return last.grading
  if (last && last.judge.sha256 !== judge.sha256) {
    attempt.warn(`Two different judges are named "${judge.name}", and only the last gives an item. Rename one.`)
  }
  const grading = gradeInto(scope, judge, record)
  byName.set(judge.name, { judge, state, grading })
  return grading
}

/** What a judge said, with a reply that could not be read. */
export function reasonOf({ evidence, raw_reply, verdict }: Grading): string {
  const reply = verdict === 'ERROR' && raw_reply ? `\n\nIts reply: ${shorten(raw_reply, 1000)}` : ''
  return (evidence ?? 'It gave no reason.') + reply
}

/** The error of a test that a judge of the `judges` option did not pass. */
export function failureOf({
  grader,
  verdict,
  evidence,
}: Pick<Grading, 'grader' | 'verdict' | 'evidence'>): StoredError {
  const [name, outcome] =
    verdict === 'FAIL' ? ['AssertionError', 'failed this case'] : ['JudgeError', 'gave no verdict']
  return { name, message: `Judge "${grader}" ${outcome}${evidence ? `: ${evidence}` : '.'}` }
}
