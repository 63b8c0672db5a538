import type { RunRecord } from '../../src/record/schema.js'

/** What a check found. Text is built only when it is shown. */
export interface Outcome {
  /** Null if the record cannot tell, which fails with and without `.not`. */
  pass: boolean | null
  /** Completes "…, but": what happened, or why the record cannot tell. */
  found: () => string
  /** The tool, argument or limit that decided it, with no value that varies from case to case. */
  about?: string | undefined
}

/** An outcome, with what was expected. */
export interface Finding extends Outcome {
  /** Completes "Expected the agent to". */
  claim: () => string
  /** The part of the record to print under the message. */
  details?: () => string
}

/** A matcher's logic. Arguments may come from a rules file, so it checks them first and throws a `UserError`. */
export type Check = (record: RunRecord, ...args: unknown[]) => Finding

/** An outcome for missing evidence. */
export function cannotTell(why: string): Outcome {
  return { pass: null, found: () => why }
}

/** Holds if one outcome does. `gap` says why there may be more than these; `otherwise` describes a failure. */
export function someOf(outcomes: Outcome[], gap: string | undefined, otherwise: () => string): Outcome {
  return settle(true, outcomes, gap, otherwise)
}

/** Fails if one outcome does. `gap` says why there may be more than these; `otherwise` describes a pass. */
export function everyOf(outcomes: Outcome[], gap: string | undefined, otherwise: () => string): Outcome {
  return settle(false, outcomes, gap, otherwise)
}

function settle(decisive: boolean, outcomes: Outcome[], gap: string | undefined, found: () => string): Outcome {
  const decided = outcomes.filter((one) => one.pass === decisive)
  if (decided.length > 0) return { pass: decisive, found: () => foundIn(decided), about: decided[0]?.about }
  if (gap) return cannotTell(gap)
  return outcomes.find((one) => one.pass === null) ?? { pass: !decisive, found, about: outcomes[0]?.about }
}

/** What the first few outcomes found, as one clause. */
export function foundIn(outcomes: Outcome[]): string {
  const shown = outcomes.slice(0, 3).map((one) => one.found())
  return [...shown, ...(outcomes.length > 3 ? [`and ${outcomes.length - 3} more`] : [])].join('; ')
}

/** The failure message of a finding. */
export function messageFor(finding: Finding, negated: boolean): string {
  const but = finding.pass === null ? 'but the record cannot tell:' : 'but'
  const summary = `Expected the agent ${negated ? 'not ' : ''}to ${finding.claim()}, ${but} ${finding.found()}.`
  const details = finding.details?.()
  return details ? `${summary}\n\n${details}` : summary
}

/** The outcome for one of many things that is in order. */
export const FINE: Outcome = { pass: true, found: () => 'it is in order' }
