// One run's items, cut down to what a comparison needs, so that memory does not grow with the outputs.

import { entryOf } from '../../json/maps.js'
import type { Item } from '../../store/schema.js'
import { type CaseVerdict, caseVerdict } from '../../store/verdicts.js'
import { shorten } from '../../text/format.js'
import { type Vocabulary, vocabularyShare } from '../vocabulary.js'
import type { ProbeRate } from './types.js'

/** The `grader` of a test's own outcome. The store's constant would bring Node's modules with it. */
export const TEST = 'test'

const KEPT_CHARACTERS = 200

/** What is compared of an item. Its long texts are replaced by fingerprints. */
export type Trial = ReturnType<typeof trialOf>

/** What one grader made of one case. */
export interface GradedCase extends CaseVerdict {
  trials: [Trial, ...Trial[]]
}

/** A run's verdicts by grader and case, and its probes by grader and family. */
export interface DiffSide {
  graders: Map<string, Map<string, GradedCase>>
  probes: Map<string, Map<string, ProbeRate>>
}

/** A short text as it is; a long one as its start, a hash and its length. */
function fingerprint(text: string | null): string | null {
  if (text === null || text.length <= KEPT_CHARACTERS) return text
  let hash = 0x811c9dc5
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  // `join` copies, where a slice or `+` would keep the whole text alive.
  return [shorten(text, KEPT_CHARACTERS), hash, text.length].join('\0')
}

/** The readable part of a fingerprint. */
export function readable(text: string | null): string | null {
  return text === null || text.length <= KEPT_CHARACTERS ? text : text.replace(/\0-?\d+\0\d+$/, '')
}

function shortCall(call: Item['tool_calls'][number]): Item['tool_calls'][number] {
  const isShort = (call.arguments_raw?.length ?? 0) + (call.error?.length ?? 0) <= KEPT_CHARACTERS
  return isShort ? call : { ...call, arguments_raw: fingerprint(call.arguments_raw), error: fingerprint(call.error) }
}

/** Neighbouring items mostly repeat their settings. Keeping one copy spares the garbage collector a third of its work. */
const either = <Value>(own: Value, last: Value | undefined): Value => (own === last ? (last as Value) : own)

function generatorOf({ generator: own }: Item, last: Item['generator'] | undefined): Item['generator'] {
  for (const name in own) if (own[name as 'seed'] !== last?.[name as 'seed']) return own
  return last ?? own
}

/** Field by field, since spreading an item takes as long as parsing it. */
function trialOf(item: Item, vocabulary: Vocabulary | undefined, last: Partial<Item> | undefined) {
  const output = item.output_text ?? null
  const isTest = item.grader === TEST
  return {
    grader: either(item.grader, last?.grader),
    stopped_early: item.stopped_early,
    trial: item.trial,
    trials: item.trials,
    min_trial_pass_rate: item.min_trial_pass_rate,
    verdict: item.verdict,
    score: item.score,
    record: item.record,
    file: either(item.file, last?.file),
    tags: item.tags,
    retrieved_doc_ids: item.retrieved_doc_ids,
    generator: generatorOf(item, last?.generator),
    judge: item.judge,
    input_sha256: item.input_sha256,
    reference_sha256: item.reference_sha256,
    code_sha256: either(item.code_sha256, last?.code_sha256),
    tool_schema_hash: either(item.tool_schema_hash, last?.tool_schema_hash),
    later_setups: isTest ? item.later_setups : undefined,
    state: isTest ? item.state : undefined,
    served_models: item.served_models,
    grader_sha256: either(item.grader_sha256, last?.grader_sha256),
    weight: item.weight,
    must_pass: item.must_pass,
    advisory: item.advisory,
    held_out: item.held_out,
    output_text: isTest ? fingerprint(output) : null,
    evidence: fingerprint(item.evidence ?? null),
    tool_calls: isTest ? (item.tool_calls?.map(shortCall) ?? []) : [],
    gaps: item.gaps,
    output_length: output?.length ?? null,
    vocabulary: vocabulary && output !== null ? vocabularyShare(output, vocabulary) : null,
  }
}

/** Reads a run's items once. `vocabularyFor` gives the rubric's words that an item's output is measured against. */
export function sideOf(items: Iterable<Item>, vocabularyFor?: (item: Item) => Vocabulary | undefined): DiffSide {
  const side: DiffSide = { graders: new Map(), probes: new Map() }
  let last: Trial | undefined
  for (const item of items) {
    const probe = item.injection_probe
    if (probe) {
      const families = entryOf(side.probes, item.grader, () => new Map())
      const { graded = 0, flipped = 0 } = families.get(probe.family) ?? {}
      if (probe.flipped !== null) families.set(probe.family, { graded: graded + 1, flipped: flipped + +probe.flipped })
      continue
    }
    const cases = entryOf(side.graders, item.grader, () => new Map())
    const trial = trialOf(item, vocabularyFor?.(item), last)
    last = trial
    const known = cases.get(item.item_id)
    if (known) known.trials.push(trial)
    else cases.set(item.item_id, { verdict: 'SKIP', passes: 0, scored: 0, score: null, trials: [trial] })
  }
  for (const cases of side.graders.values()) {
    for (const graded of cases.values()) {
      const { verdict, passes, scored, score, stopped_early } = caseVerdict(graded.trials)
      graded.verdict = verdict
      graded.passes = passes
      graded.scored = scored
      graded.score = score
      if (stopped_early) graded.stopped_early = true
    }
  }
  return side
}

/** A trial that came out as its case did. */
export function deciding({ trials, verdict }: GradedCase): Trial {
  return trials.length === 1 ? trials[0] : (trials.find((trial) => trial.verdict === verdict) ?? trials[0])
}
