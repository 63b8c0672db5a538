// Builds a judge of each kind from options that have been checked.

import { currentScope } from '../attempt/scope.js'
import { UserError } from '../errors/user-error.js'
import { hashValue, sha256 } from '../json/hash.js'
import { isObject } from '../json/raw.js'
import { shown } from '../options/check.js'
import { watchReads } from '../record/gaps.js'
import { isSameModel } from '../record/metrics.js'
import type { RunRecord } from '../record/schema.js'
import { fromStorable, messageOf, toStorable } from '../record/storable.js'
import { asText } from '../text/format.js'
import type { Definition, Sample } from './definition.js'
import { scorerOutput } from './expected.js'
import { readRecordedFile } from './files.js'
import { askModel, type JudgeAnswer } from './model.js'
import { probesOf } from './probes.js'
import { judgePrompt } from './prompt.js'
import { readVerdict } from './reply.js'
import { basics, inputOf, refuseGap, SECTIONS, type Section } from './sections.js'
import { sourceOf } from './source-text.js'
import type {
  CodeJudgeOptions,
  Grade,
  JudgeModel,
  JudgeOptions,
  ModelJudgeOptions,
  ScorerJudgeOptions,
} from './types.js'

function common(options: JudgeOptions, decisive: unknown): Omit<Definition, 'type' | 'rubric' | 'sample'> {
  const { name, version, threshold, samples = 1, heldOut = false } = options
  return {
    name,
    weight: options.weight ?? 1,
    mustPass: options.mustPass ?? false,
    advisory: heldOut || (options.advisory ?? false),
    heldOut,
    sha256: hashValue([name, version?.toString(), threshold, samples, decisive]),
    samples,
    timeout: options.timeout ?? 60_000,
    probes: probesOf(options.probes),
  }
}

function readGrade(grade: unknown, threshold: number | undefined): Sample {
  const fields = typeof grade === 'boolean' ? { pass: grade } : typeof grade === 'number' ? { score: grade } : grade
  const { pass = null, score = null, evidence = null } = isObject(fields) ? fields : ({} as Record<string, unknown>)
  const isScore = typeof score === 'number' && score >= 0 && score <= 1
  if (!(isScore || (score === null && pass !== null)) || !(pass === null || typeof pass === 'boolean')) {
    throw new UserError(
      `A judge gives a boolean, a score from 0 to 1, or { pass, score, evidence }, not ${shown(grade)}.`,
    )
  }
  const passed = pass !== false && (!isScore || score >= (threshold ?? (pass ? 0 : 0.5)))
  const text = evidence === null ? null : asText(toStorable(evidence))
  return { verdict: passed ? 'PASS' : 'FAIL', score: isScore ? score : null, evidence: text }
}

/** A code judge. `identity` stands for `grade` in its hash. */
export function codeJudge(options: CodeJudgeOptions, identity: unknown = sourceOf(options.grade)): Definition {
  return {
    ...common(options, identity),
    type: 'code',
    ignoresRecord:
      /^[\w\s]*\(\)/.test(String(options.grade)) && !/\barguments\b|\[native code\]/.test(String(options.grade)),
    rubric: null,
    async sample(record, signal) {
      const readBytes = (path: string): Buffer => readRecordedFile(record, path)
      const { watched, gap } = watchReads(record)
      const grade = await options.grade(watched, { readBytes, readFile: (path) => readBytes(path).toString(), signal })
      refuseGap(gap())
      return readGrade(grade, options.threshold)
    },
  }
}

/** A code judge around a scorer of the `autoevals` shape. */
export function scorerJudge({ scorer, ...options }: ScorerJudgeOptions): Definition {
  const grade = async (record: RunRecord): Promise<Grade> => {
    const expected = fromStorable(record.expected) ?? undefined
    const args = { ...record.annotations, input: inputOf(record) ?? undefined, output: scorerOutput(record), expected }
    const result: unknown = await scorer(args as never)
    if (!isObject(result)) return result as Grade
    if (result.error) throw new UserError(`The scorer failed: ${messageOf(result.error)}`)
    if (typeof result.score !== 'number') throw new UserError(`The scorer gave no score: ${shown(result)}.`)
    const { metadata } = result
    return { score: result.score, evidence: ((isObject(metadata) && metadata.rationale) || metadata) as string }
  }
  return codeJudge({ ...options, grade }, [scorer.name, sourceOf(scorer)])
}

function warnOfAlias(name: string, { requested, model }: JudgeAnswer): void {
  if (requested === null || model === null || (requested === model && !requested.endsWith('latest'))) return
  currentScope()?.attempt.warn(
    isSameModel(requested, model)
      ? `The model of judge "${name}", ${requested}, is an alias, so its verdicts can shift unannounced. Pin ${requested === model ? 'a dated snapshot' : model}.`
      : `Judge "${name}" requested ${requested}, but ${model} was served. If that is an alias, pin the model.`,
  )
}

function labelOf(model: JudgeModel): string {
  if (typeof model === 'function') return sourceOf(model)
  return typeof model === 'string' ? model : `${model.provider}:${model.modelId}`
}

/** A model judge. `ref` names its rubric's file. `more` adds to what it is shown, by the user's `code`, if any. */
export function modelJudge(
  options: ModelJudgeOptions,
  { ref = null, more, code }: { ref?: string | null; more?: (record: RunRecord) => Section[]; code?: unknown } = {},
): Definition {
  const { name, model, temperature, maxTokens, threshold = 0 } = options
  const text = options.rubric.replaceAll('\r\n', '\n').trim()
  const include = [...new Set(options.include)].sort()
  const label = labelOf(model)
  return {
    ...common(options, [
      judgePrompt(text, []),
      label,
      include,
      temperature,
      maxTokens,
      ...(code ? [sourceOf(code)] : []),
    ]),
    type: 'llm',
    rubric: {
      text,
      sha256: sha256(text),
      ref,
      version: options.version?.toString() ?? null,
      temperature: temperature ?? null,
    },
    async sample(record, signal) {
      if (record.final_message === null && !include.includes('files') && !include.includes('edits')) {
        throw new UserError("The agent left files but no final message. Show them with include: ['files', 'edits'].")
      }
      const sections = [
        ...basics(record),
        ...include.flatMap((kind) => SECTIONS[kind](record)),
        ...(more?.(record) ?? []),
      ]
      const answer = await askModel(model, judgePrompt(text, sections), { temperature, maxTokens, signal })
      warnOfAlias(name, answer)
      const data = sections.map(([, content]) => content).join('\n')
      const read = answer.cutShort ? 'was cut short by a token limit or a filter' : readVerdict(answer.text, data)
      if (typeof read === 'string') {
        return {
          verdict: 'ERROR',
          score: null,
          evidence: `The judge's reply ${read}.`,
          model: answer.model,
          reply: answer.text,
        }
      }
      return { ...read, verdict: (read.score ?? 1) < threshold ? 'FAIL' : read.verdict, model: answer.model }
    },
  }
}
