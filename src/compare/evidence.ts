// Whether a version's run is what its name says. A row that ran on another model would be a wrong answer.
import { hashValue } from '../json/hash.js'
import { CALL_LISTS } from '../record/call-lists.js'
import { hides, hidesSpending } from '../record/gaps.js'
import { isSameModel } from '../record/metrics.js'
import type { RunRecord } from '../record/schema.js'
import { oneLine, plural } from '../text/format.js'
import type { Version } from './versions.js'

/** What the records of one version show. */
export interface VersionEvidence {
  version: Version
  /** The models that the agent chose, that were sent, and that answered. */
  own: Set<string>
  sent: Set<string>
  served: Set<string>
  /** The models that judges and the test asked for, by who asked. */
  others: Map<string, Set<string>>
  /** Cases with a gap and no call in sight, and cases with any gap. */
  unseen: Set<string>
  gapped: Set<string>
  replayed: Set<string>
  isAnswered: boolean
  firstError: string | undefined
  isCostKnown: boolean
  /** A hash of each case's first request. */
  openings: string
}

const OTHERS_LISTS = CALL_LISTS.filter((list) => list !== 'llm_calls' && list !== 'auxiliary_calls')

/** Reads the attempts of a version's cases once. */
export function evidenceOf(version: Version, cases: Iterable<readonly RunRecord[]>): VersionEvidence {
  const seen: VersionEvidence = {
    version,
    own: new Set(),
    sent: new Set(),
    served: new Set(),
    others: new Map(),
    unseen: new Set(),
    gapped: new Set(),
    replayed: new Set(),
    isAnswered: false,
    firstError: undefined,
    isCostKnown: true,
    openings: '',
  }
  const openings: string[] = []
  for (const attempts of cases) {
    const first = attempts[0]?.llm_calls[0]
    if (first)
      openings.push(
        hashValue([
          first.url,
          first.requested_model,
          first.system,
          first.tools,
          first.settings,
          first.request_messages,
        ]),
      )
    for (const record of attempts) {
      const { case_id, llm_calls } = record
      const gaps = record.gaps.filter((gap) => hides(gap, 'model_calls'))
      const isCostStated = typeof record.reported?.cost_usd === 'number'
      if (gaps.length > 0) seen.gapped.add(case_id)
      if (gaps.length > 0 && llm_calls.length === 0) seen.unseen.add(case_id)
      const isUnpriced = llm_calls.some((call) => call.error === null && call.cost_usd === null)
      if (hidesSpending(record) || (isUnpriced && !isCostStated)) seen.isCostKnown = false
      for (const { requested_model, replaced_model, model, error, replayed } of llm_calls) {
        const sent = requested_model ?? model ?? 'an unknown model'
        seen.own.add(replaced_model ?? sent)
        seen.sent.add(sent)
        if (replayed) seen.replayed.add(case_id)
        if (error === null && model !== null) seen.served.add(model)
        if (version.model && sent !== version.model.to) continue
        if (error === null) seen.isAnswered = true
        else seen.firstError ??= error
      }
      for (const { judge, requested_model } of OTHERS_LISTS.flatMap((list) => record[list])) {
        const who = judge ? `judge "${judge}"` : 'test'
        if (requested_model) seen.others.set(who, (seen.others.get(who) ?? new Set<string>()).add(requested_model))
      }
    }
  }
  return { ...seen, openings: hashValue(openings.sort()) }
}

const named = (names: Iterable<string>): string => oneLine([...names].sort().join(', '), 200)

function modelProblem(seen: VersionEvidence, all: readonly VersionEvidence[]): string | undefined {
  const { version, sent, served, unseen } = seen
  if (!version.model) return undefined
  const { to, from } = version.model
  const fix = 'Only calls that are seen as they leave can be changed. Give the agent a switch, and use --env.'
  if (unseen.size > 0) return `A gap hides the model calls of ${plural(unseen.size, 'case')}. ${fix}`
  if (sent.size === 0) return `The agent made no model call that was seen. ${fix}`
  if (from !== undefined && !seen.own.has(from))
    return `The agent never asked for ${from}. It asked for ${named(seen.own)}.`
  const missed = [...sent].filter((model) => model !== to && (from === undefined || model === from))
  if (missed.length > 0) return `Some calls still went to ${named(missed)}. ${fix}`
  if (!seen.isAnswered)
    return `No call to ${to} was answered. Is it a model of the agent's provider? ${oneLine(seen.firstError ?? '', 200)}`
  // A deployment's name differs from its model's, so another name alone proves nothing.
  if (served.size === 0 || [...served].some((model) => isSameModel(to, model))) return undefined
  const twin = all.find((other) => other.version.model?.to !== to && named(other.served) === named(served))
  return (
    twin &&
    `It was answered by ${named(served)}, as ${twin.version.name} was. The provider or a recording ignored the model.`
  )
}

/** Why a version cannot be compared with the first of `all`; empty if it can. */
export function problemsOf(seen: VersionEvidence, all: readonly VersionEvidence[]): string[] {
  const graders = [...seen.others].flatMap(([who, models]) => {
    const before = all[0]?.others.get(who)
    return !before || [...models].some((model) => before.has(model))
      ? []
      : `The ${who} used ${named(models)}, and ${named(before)} for the baseline. Only the agent may change.`
  })
  return [modelProblem(seen, all) ?? [], graders].flat()
}

/** What a reader of a version's row should know. */
export function warningsOf(seen: VersionEvidence, all: readonly VersionEvidence[]): string[] {
  const { model, env } = seen.version
  const twin = all
    .slice(0, all.indexOf(seen))
    .find(
      ({ openings, version }) => openings === seen.openings && hashValue(version.env ?? {}) !== hashValue(env ?? {}),
    )
  const isElsewhere = model && seen.served.size > 0 && ![...seen.served].some((one) => isSameModel(model.to, one))
  return [
    model &&
      model.from === undefined &&
      seen.own.size > 1 &&
      `It replaced all of the agent's models: ${named(seen.own)}. To replace one, write --model <old>=${model.to}.`,
    isElsewhere && `It was served by ${named(seen.served)}.`,
    model &&
      seen.gapped.size > seen.unseen.size &&
      `A gap in ${plural(seen.gapped.size, 'case')} may hide calls whose model was not changed.`,
    twin &&
      seen.sent.size > 0 &&
      `Each case began with the same request as under ${twin.version.name}. Check that the agent reads the variable.`,
    seen.replayed.size > 0 &&
      `Recordings answered calls in ${plural(seen.replayed.size, 'case')}, whose cost and latency are as first recorded.`,
  ].filter((warning) => typeof warning === 'string')
}
