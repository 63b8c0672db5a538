import { mean } from '../../src/stats/describe.js'
import { failureIn } from '../../src/store/reasons.js'
import type { Item } from '../../src/store/schema.js'
import { caseVerdict, decidingTrial, TEST_GRADER } from '../../src/store/verdicts.js'
import { oneLine } from '../../src/text/format.js'
import type { Graded, Row } from './types.js'

const EXCERPT = 200

/** A slice keeps its whole string in memory, so that of a long text is copied. */
function excerptOf(text: string, whole = text): string {
  const line = oneLine(text, EXCERPT)
  return whole.length > 4 * EXCERPT ? Buffer.from(line).toString() : line
}

function gradedOf(name: string, items: readonly Item[]): Graded {
  const own = items.filter((item) => item.grader === name && !item.injection_probe)
  const { verdict, passes, scored, score, stopped_early } = caseVerdict(own)
  const shown = decidingTrial(own, verdict)
  const evidence = shown?.verdict === 'PASS' ? null : shown?.evidence
  const reason = evidence ? excerptOf(evidence.split('\n\n', 1)[0] || evidence, evidence) : null
  return {
    name,
    verdict,
    passes,
    scored,
    score,
    ...(stopped_early && { stopped_early }),
    advisory: own.some((item) => item.advisory),
    trial: shown?.trial ?? 1,
    reason,
    trials: own.map((item) => [item.trial, item.verdict]),
  }
}

/** A case's row in the index, from its items. */
export function rowOf(items: readonly Item[]): Row {
  const test = gradedOf(TEST_GRADER, items)
  const trials = items.filter((item) => item.grader === TEST_GRADER)
  const deciding = trials.find((item) => item.verdict === test.verdict) ?? (items[0] as Item)
  const judges = new Set<string>()
  const tools = new Set<string>()
  for (const { grader, tool_calls } of items) {
    if (grader !== TEST_GRADER) judges.add(grader)
    else for (const call of tool_calls ?? []) tools.add(call.name)
  }
  return {
    id: deciding.item_id,
    status: deciding.status,
    test,
    group: failureIn(trials)?.reason ?? null,
    judges: Array.from(judges, (name) => gradedOf(name, items)),
    tags: deciding.tags,
    tools: [...tools],
    has_gaps: trials.some((item) => item.gaps !== undefined),
    output: deciding.output_text ? excerptOf(deciding.output_text) : null,
    latencies: trials.flatMap(({ latency_ms, replayed }) => (latency_ms === null ? [] : [[latency_ms, replayed]])),
    cost_usd: mean(trials.map((item) => item.cost_usd).filter((cost) => cost !== null)),
  }
}
