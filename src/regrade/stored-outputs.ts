// What a stored run has to be graded again.

import { UserError } from '../errors/user-error.js'
import { parseArguments } from '../json/raw.js'
import { withOutput } from '../judge/probes.js'
import { hasOutput } from '../judge/sections.js'
import { blankRecord, blankToolCall } from '../record/blank.js'
import type { RunRecord } from '../record/schema.js'
import { itemsByCase } from '../store/counts.js'
import type { StoredOutput } from '../store/frozen.js'
import type { RunReader } from '../store/open-run.js'
import type { Item } from '../store/schema.js'
import { TEST_GRADER } from '../store/verdicts.js'

/** One trial: its record, its `test` item and its judges' items. */
export interface StoredTrial {
  record: RunRecord
  test: Item
  judged: Item[]
}

function fromItem(item: Item): RunRecord {
  const { file, trial, trials, min_trial_pass_rate, attempt, status, tags, input_sha256, retrieved_doc_ids } = item
  return blankRecord({
    ...{ file, trial, trials, min_trial_pass_rate, attempt, status, tags, input_sha256, retrieved_doc_ids },
    ...(item.stopped_early && { stopped_early: true }),
    case_id: item.item_id,
    source: 'items',
    error: item.evidence === null || item.verdict === 'SKIP' ? null : { name: 'Error', message: item.evidence },
    output: item.output_text,
    final_message: item.output_text,
    tool_calls: item.tool_calls.map(({ result_sha256, ...call }) =>
      blankToolCall({ ...call, arguments_parsed: call.arguments_raw && parseArguments(call.arguments_raw) }),
    ),
    warnings: ['The record is gone, so judges see the output and tool calls, but no input, goal, expected or results.'],
  })
}

/** The trials of one case, from its items. A record that was pruned is rebuilt from what the items keep. */
export function trialsOf(run: RunReader, items: readonly Item[]): StoredTrial[] {
  const attempts = items[0] ? run.attemptsOf(items[0].item_id) : []
  return items
    .filter((item) => item.grader === TEST_GRADER)
    .map((test) => ({
      record: attempts.find((one) => one.trial === test.trial && one.attempt === test.attempt) ?? fromItem(test),
      test,
      judged: items.filter((item) => item.trial === test.trial && item.grader !== TEST_GRADER),
    }))
}

/** Refuses a run whose cases are still being written. */
export function checkFinished(run: RunReader): void {
  if (run.status === 'running') throw new UserError(`The run ${run.id} is still running. Wait for it to end.`)
}

/** Every output of a run, each followed by its distinct probes. Trials that were skipped or gave no output are left out. */
export function* outputsOf(run: RunReader): Generator<StoredOutput> {
  checkFinished(run)
  for (const items of itemsByCase(run)) {
    for (const { record, test, judged } of trialsOf(run, items)) {
      if (test.verdict === 'SKIP' || !hasOutput(record)) continue
      const own = [test, ...judged].filter((item) => !item.injection_probe)
      const verdicts = Object.fromEntries(own.map((item) => [item.grader, item.verdict]))
      yield { item_id: test.item_id, trial: test.trial, probe: null, verdicts, record }
      const probes = new Map(judged.map((item) => [`${item.injection_probe?.family}\n${item.output_text}`, item]))
      for (const { injection_probe: probe, output_text: text, grader, verdict } of probes.values()) {
        // A probe that could not be applied is stored with the output unchanged.
        if (!probe || text === null || text === record.final_message) continue
        const doctored = { verdicts: Object.fromEntries([[grader, verdict]]), record: withOutput(record, text) }
        yield { item_id: test.item_id, trial: test.trial, probe: probe.family, ...doctored }
      }
    }
  }
}
