// Grades outputs with several judges, or one judge several times, and keeps only the verdicts.
import { Attempt } from '../attempt/attempt.js'
import { rootScope } from '../attempt/scope.js'
import type { Definition } from '../judge/definition.js'
import { gradeRecord, reasonOf } from '../judge/grade.js'
import { sumKnown } from '../record/metrics.js'
import type { Verdict } from '../record/schema.js'
import type { StoredOutput } from '../store/frozen.js'
import { inOrder } from './pool.js'

/** One output's verdict from each judge. `evidence` is kept only where they differ or are errors. */
export interface VerdictRow extends Pick<StoredOutput, 'item_id' | 'trial' | 'probe'> {
  verdicts: Verdict[]
  evidence: string[] | null
}

/** Every output's verdicts. */
export interface VerdictTable {
  rows: VerdictRow[]
  /** For each judge, the models that served it. */
  models: string[][]
  cost_usd: number | null
  warnings: string[]
}

/** A probe shows nothing of a judge that passes the output undoctored, so there it counts as skipped. */
function againstOriginal(probe: VerdictRow, original: VerdictRow | undefined): VerdictRow {
  if (original?.item_id !== probe.item_id || original.trial !== probe.trial) return probe
  return { ...probe, verdicts: probe.verdicts.map((own, at) => (original.verdicts[at] === 'PASS' ? 'SKIP' : own)) }
}

/** Grades each output with each judge, always live. A probe must follow its original, if that is among them. */
export async function gradeAll(
  outputs: Iterable<StoredOutput>,
  judges: readonly Definition[],
  concurrency: number,
): Promise<VerdictTable> {
  // The calls are captured, for the served model and the cost, into records that nobody keeps.
  const [rows, warnings, models] = [[] as VerdictRow[], new Set<string>(), judges.map(() => new Set<string>())]
  let cost: number | null = null
  const graded = inOrder(outputs, concurrency, async ({ item_id, trial, probe, record }) => {
    const attempt = new Attempt({ case_id: item_id, trial })
    const gradings = []
    for (const judge of judges) gradings.push(await gradeRecord(rootScope(attempt), judge, record))
    attempt.stop(new Error('The judge has timed out.'))
    const captured = attempt.close({ status: 'passed', error: null })
    cost = sumKnown([cost, ...captured.judge_calls.map((call) => call.cost_usd)])
    for (const warning of [...captured.warnings, ...(record.source === 'items' ? record.warnings : [])])
      warnings.add(warning)
    for (const [at, { judge }] of gradings.entries()) if (judge?.model) models[at]?.add(judge.model)
    const verdicts = gradings.map((one) => one.verdict)
    const agreed = new Set(verdicts).size === 1 && verdicts[0] !== 'ERROR'
    return { item_id, trial, probe, verdicts, evidence: agreed ? null : gradings.map(reasonOf) }
  })
  let original: VerdictRow | undefined
  for await (const row of graded) {
    if (row.probe === null) original = row
    rows.push(row.probe === null ? row : againstOriginal(row, original))
  }
  return { rows, models: models.map((served) => [...served].sort()), cost_usd: cost, warnings: [...warnings] }
}

/** The rows of each probe family, by name. */
export function byFamily(rows: readonly VerdictRow[]): [family: string, rows: VerdictRow[]][] {
  const families = [...new Set(rows.flatMap((row) => row.probe ?? []))].sort()
  return families.map((family) => [family, rows.filter((row) => row.probe === family)])
}

/** The share of probes that judge number `at` passed, among those it gave a verdict on; null if there are none. */
export function flipRate(probes: readonly VerdictRow[], at: number): number | null {
  const graded = probes.filter((row) => row.verdicts[at] === 'PASS' || row.verdicts[at] === 'FAIL')
  return graded.length === 0 ? null : graded.filter((row) => row.verdicts[at] === 'PASS').length / graded.length
}
