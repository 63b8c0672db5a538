import type { RunReader } from '../store/open-run.js'
import type { GateResult, Item } from '../store/schema.js'
import { changeOf, pairsOf } from './diff/pairs.js'
import { sideOf, TEST } from './diff/side.js'
import { changeLine } from './diff/wording.js'

function* testItems(items: Iterable<Item>): Generator<Item> {
  for (const item of items) if (item.grader === TEST) yield { ...item, output_text: null, tool_calls: [] }
}

/** Fails if the tests' pass rate fell significantly from a baseline's, or if no case can be compared with it. */
export function baselineGate(baseline: RunReader, items: Iterable<Item>): GateResult {
  const [before, after] = [baseline.allItems(), items].map((all) => sideOf(testItems(all)).graders.get(TEST))
  const change = changeOf(pairsOf(before, after))
  const flips = change.paired > 0 ? `${change.regressed} regressed and ${change.improved} improved, ` : ''
  return {
    gate: 'baseline',
    met: change.paired > 0 && !(change.significant && (change.change ?? 0) < 0),
    detail: `against ${baseline.id}, ${flips}${changeLine(change)}`,
  }
}
