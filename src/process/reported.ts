import { costOf, sumKnown, sumUsage, usageOf } from '../record/metrics.js'
import type { LlmCall, Reported, Usage } from '../record/schema.js'

/** What one step stated, and the indexes of the model calls that this covers. */
export interface Statement {
  reported: Reported | null
  calls: readonly number[]
  /** The id of the session whose running totals these are. */
  session?: string | null
  /** Whether the command asked to go on with an earlier session. */
  resumes?: boolean
}

const UNKNOWN = { cost_usd: null, token_usage: null, per_model_usage: null }
const INCLUDED = { cost_usd: 0, token_usage: sumUsage([]), per_model_usage: {} }

/** Whether the totals of a later step include an earlier one's, as they do when it resumes that step's session. */
function includes(later: Statement, earlier: Statement): boolean {
  const size = ({ reported }: Statement): number => reported?.cost_usd ?? reported?.token_usage?.output ?? 0
  return !!later.session && later.session === earlier.session && size(later) > size(earlier)
}

/** The statements, with what a resumed session states again counted only in its last step. */
function countedOnce(statements: readonly Statement[]): Statement[] {
  return statements.map((statement, at) => {
    const { reported, calls, session } = statement
    const isSame = (other: Statement): boolean => !!other.reported && other.session === session
    // Totals that go on from a session outside this attempt hold an unknown share of other work.
    const first = statements.find(isSame)
    if (session && (first ?? statement).resumes)
      return { calls, reported: reported && { ...UNKNOWN, num_turns: reported.num_turns } }
    const next = statements.slice(at + 1).find(isSame)
    if (!reported || !next || !includes(next, statement)) return statement
    return { calls, reported: { ...INCLUDED, num_turns: reported.num_turns } }
  })
}

/** The totals of an attempt whose steps state their own. Calls that no statement covers are added. */
export function totalReported(statements: readonly Statement[], calls: readonly LlmCall[]): Reported | null {
  const stated = countedOnce(statements).filter((statement) => statement.reported)
  if (stated.length === 0) return null
  const covered = new Set(stated.flatMap((statement) => statement.calls))
  const others = calls.flatMap((_, at): Statement[] => (covered.has(at) ? [] : [{ reported: null, calls: [at] }]))
  const models = new Map<string, (Usage & { cost_usd: number | null })[]>()
  const parts = [...stated, ...others].map(({ reported, calls: indexes }) => {
    const own = indexes.flatMap((at) => calls[at] ?? [])
    const used = reported?.per_model_usage
      ? Object.entries(reported.per_model_usage)
      : own.flatMap((call) =>
          call.model ? [[call.model, { ...usageOf([call]), cost_usd: call.cost_usd }] as const] : [],
        )
    for (const [model, usage] of used) models.get(model)?.push(usage) ?? models.set(model, [usage])
    const refused = own.length > 0 && own.every((call) => call.error !== null && call.input_tokens === null)
    return {
      cost: reported?.cost_usd ?? costOf(own) ?? (refused ? 0 : null),
      turns: reported?.num_turns ?? (own.length || null),
      usage: reported?.token_usage ?? usageOf(own),
    }
  })
  const perModel = [...models].map(([model, used]) => [
    model,
    { ...sumUsage(used), cost_usd: sumKnown(used.map((one) => one.cost_usd)) },
  ])
  return {
    cost_usd: parts.some(({ cost }) => cost === null) ? null : sumKnown(parts.map(({ cost }) => cost)),
    num_turns: sumKnown(parts.map(({ turns }) => turns)),
    token_usage: sumUsage(parts.map(({ usage }) => usage)),
    per_model_usage: perModel.length > 0 ? Object.fromEntries(perModel) : null,
  }
}
