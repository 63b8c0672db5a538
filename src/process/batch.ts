// One invocation for many cases. It runs in the record of the first row to start, whose `source` is `batch`, so it is
// journalled, timed, budgeted and replayed as any case is. The other rows, `batch-row`, get a copy without the spend.

import { cpSync, existsSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import { pick } from '../json/raw.js'
import type { RunRecord } from '../record/schema.js'
import { SETUP_FIELDS } from '../record/setups.js'
import { claimBatchFolder } from '../store/claims.js'
import { COLLECTED } from '../store/layout.js'
import { wholeName } from '../text/escapes.js'
import { type Share, shareFiles } from './batch-files.js'
import { Commands } from './commands.js'
import { writeEvents } from './events-file.js'

/** What a batch's invocation left. */
export interface BatchResult {
  record: RunRecord
  /** Where all its artifacts and edits are kept. */
  folder: string
  shares: Share[]
  warnings: string[]
  /** What it threw. */
  failure: { error: unknown } | undefined
}

/** Runs a batch's invocation in a row's attempt. */
export async function invokeIn(
  attempt: Attempt,
  invoke: () => unknown,
  ids: readonly string[],
  pattern: string | undefined,
): Promise<BatchResult> {
  const runDir = attempt.plan.runDir
  const { folder, isFirst } = claimBatchFolder(runDir)
  const { input } = attempt.draft
  const commands = attempt.part(Commands)
  commands.home = isFirst ? runDir : folder
  attempt.set({ source: 'batch' })
  const stopped = new Promise((_, reject) => attempt.signal.addEventListener('abort', () => reject(attempt.stopped)))
  let failure: BatchResult['failure']
  try {
    await Promise.race([stopped, invoke()])
  } catch (error) {
    failure = { error }
  }
  for (const work of attempt.open) work.stop()
  await commands.finish()
  attempt.set({ input })
  const record = attempt.snapshot()
  // A row that timed out is being graded by now, and keeps all the files.
  for (const kind of attempt.stopped ? [] : COLLECTED)
    if (existsSync(join(attempt.folder, kind))) renameSync(join(attempt.folder, kind), join(folder, kind))
  failure ??= attempt.faults[0]
  const files = attempt.stopped ? { artifacts: [], modified_files: [] } : record
  return { record, folder, failure, ...shareFiles(files, ids, pattern) }
}

function copyFacts(attempt: Attempt, record: RunRecord): void {
  attempt.set({
    source: 'batch-row',
    ...pick(record, SETUP_FIELDS),
    ...pick(record, ['tool_calls', 'threads', 'permission_denials', 'final_message', 'output', 'evidence', 'gaps']),
    ...pick(record, ['retrieved_doc_ids', 'eval_values', 'eval_outputs']),
    // A turn's files are those of every row.
    turns: record.turns.map(({ files, ...turn }) => turn),
    steps: record.steps.map((step) => ({ ...step, reported: null })),
    llm_calls: record.llm_calls.map((call) => ({
      ...call,
      request_messages: null,
      cost_usd: null,
      unpriced: null,
      extra_usage: undefined,
      input_tokens: null,
      output_tokens: null,
      cache_read_input_tokens: null,
      cache_write_input_tokens: null,
    })),
  })
}

/** The calls that started a sub-agent and named the row `id`. */
function subagentsFor({ threads, tool_calls }: RunRecord, id: string): Set<string> {
  const named = wholeName(id)
  const starts = tool_calls.filter((call) => named.test(Object.values(call.arguments_parsed ?? {}).join('\n')))
  return new Set(threads.map((thread) => thread.id).filter((thread) => starts.some((call) => call.call_id === thread)))
}

/** Gives the row at `position` its part of an invocation. It throws what the invocation threw. */
export function takeShare(attempt: Attempt, invocation: BatchResult, position: number, id: string): void {
  const { record, folder, shares, warnings, failure } = invocation
  if (attempt.stopped) throw attempt.stopped
  const { artifacts, modified_files } = shares[position] as Share
  if (attempt.draft.source !== 'batch') copyFacts(attempt, record)
  for (const { stored } of [...artifacts, ...modified_files])
    if (stored !== null) cpSync(join(folder, stored), join(attempt.folder, stored))
  attempt.set({ artifacts, modified_files })
  for (const warning of warnings) attempt.warn(warning)
  const subagents = subagentsFor(record, id)
  if (subagents.size > 0 && attempt.plan.traces.events) writeEvents(attempt.folder, record, subagents)
  if (failure) throw failure.error
}
