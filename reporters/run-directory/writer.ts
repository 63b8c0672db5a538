// Writes a run's items and totals from its records. Whatever makes a run goes through here, and all of it is
// synchronous so that it can also run while the process exits.

import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { mainRequest, openingOf } from '../../src/coding-agents/stable.js'
import { FORMAT_VERSION } from '../../src/record/blank.js'
import { sumKnown } from '../../src/record/metrics.js'
import type { LlmCall, RunRecord } from '../../src/record/schema.js'
import { laterSetups } from '../../src/record/setups.js'
import { messageOf } from '../../src/record/storable.js'
import { mean } from '../../src/stats/describe.js'
import { writeFailure } from '../../src/store/files.js'
import { attemptFolder, caseFolder } from '../../src/store/folders.js'
import { finalAttempts, itemsOf } from '../../src/store/items.js'
import { IN_ATTEMPT, IN_RUN } from '../../src/store/layout.js'
import { keepPromptText } from '../../src/store/prompt-texts.js'
import { readRecord, writeRecord } from '../../src/store/record-file.js'
import type { Item, RunConfig, RunResult } from '../../src/store/schema.js'
import { countVerdicts } from '../../src/store/verdicts.js'
import { walkCases } from '../../src/store/walk.js'
import { appendRows, asStored, GrowingFile, Spool, writeJson } from '../../src/store/write.js'
import { systemText } from '../../src/wire/messages.js'
import { collectionEntry, resultEntry, summaryEntry } from './per-case.js'
import { type CaseOutcome, Tally, type Totals } from './tally.js'
import { yamlFields } from './yaml.js'

/** How a run ended. What is left out is that of a whole run that its cases decide. */
export type RunEnding = Partial<
  Pick<RunResult, 'status' | 'partial' | 'exit_code' | 'gates' | 'problems' | 'stopped' | 'execution_mode'>
>

const ratio = (part: number | null, whole: number | null): number | null =>
  part === null || !whole ? null : part / whole

/** Adds cases to a run made by `createRun`, and finishes it. */
export class RunWriter {
  readonly dir: string
  readonly config: RunConfig
  readonly tally = new Tally()
  readonly #added = new Set<string>()
  readonly #items: GrowingFile
  readonly #result: Spool
  readonly #summary: Spool
  readonly #collection: Spool

  constructor(run: { dir: string; config: RunConfig }) {
    this.dir = run.dir
    this.config = run.config
    this.#items = new GrowingFile(join(run.dir, IN_RUN.items))
    this.#result = new Spool(join(run.dir, IN_RUN.result))
    this.#summary = new Spool(join(run.dir, IN_RUN.summary))
    this.#collection = new Spool(join(run.dir, IN_RUN.collection))
  }

  /** Stores the records of one case that no worker wrote, as this run's, and adds the case. */
  writeCase(attempts: readonly RunRecord[], codeSha256: string | null = null): CaseOutcome {
    const own = attempts.map((record) => ({ ...record, suite_run_id: this.config.run_id }))
    for (const record of own) writeRecord(join(this.dir, attemptFolder(record)), record)
    return this.addCase(own, codeSha256)
  }

  /** Adds a case whose records are in place. Its items are read off them, unless they are given. */
  addCase(attempts: readonly RunRecord[], code: string | null | readonly Item[]): CaseOutcome {
    const trials = finalAttempts(attempts)
    const items = typeof code === 'object' && code !== null ? code : trials.flatMap((record) => itemsOf(record, code))
    const outcome = this.tally.add(attempts, items)
    const last = (trials.find(({ status }) => outcome.verdict !== 'PASS' && status !== 'passed') ??
      trials.at(-1)) as RunRecord
    const member = (spool: Spool, indent: string, value: object): void =>
      spool.add(`${indent}${spool.isEmpty ? ' ' : ','} ${JSON.stringify(outcome.id)}: ${JSON.stringify(value)}\n`)
    this.#added.add(join(this.dir, caseFolder(outcome.id)))
    try {
      this.#items.append(items.map((item) => `${JSON.stringify(item)}\n`).join(''))
      const result = resultEntry(attempts, last, outcome)
      member(this.#result, '  ', result)
      if (last.steps.length > 0) this.#keepMetrics(outcome.id, result)
      this.#summary.add(yamlFields(Object.fromEntries([[outcome.id, summaryEntry(items, last)]]), '  '))
      const files = collectionEntry(last)
      if (files) member(this.#collection, '', files)
      for (const record of trials) this.#keepTexts(record)
    } catch (error) {
      throw writeFailure(this.dir, error)
    }
    return outcome
  }

  /** A case that ran commands has its metrics beside its logs, unless `traces.metrics` is off. */
  #keepMetrics(caseId: string, result: object): void {
    if ((this.config.options.traces as { metrics?: boolean } | undefined)?.metrics === false) return
    writeJson(join(this.dir, caseFolder(caseId), IN_ATTEMPT.metrics), result)
  }

  /** Workers store the texts read through `prompt()`. A system prompt or a rubric is known from the record. */
  #keepTexts({ prompts, prompt_version, llm_calls, gradings }: RunRecord): void {
    const textOf = (call: LlmCall | undefined): string | null =>
      systemText((call && openingOf(call)?.prompt) ?? call?.system)
    const first = mainRequest(llm_calls) ?? llm_calls.find((call) => call.system !== null)
    const system = prompts.length > 0 ? null : textOf(first)
    if (system !== null && prompt_version !== null) keepPromptText(this.dir, prompt_version, system)
    for (const { setup, call } of laterSetups(llm_calls)) {
      const text = textOf(call)
      if (setup.prompt_sha256 !== null && text !== null) keepPromptText(this.dir, setup.prompt_sha256, text)
    }
    for (const { judge, judge_prompt } of gradings) {
      if (judge?.prompt_sha256 && judge_prompt !== null) keepPromptText(this.dir, judge.prompt_sha256, judge_prompt)
    }
  }

  /**
   * Adds the cases that are on disk but were never reported, turning the journals of killed attempts into records.
   * It gives what could not be read.
   */
  recover(codeOf: (file: string | null) => string | null, onRecord?: (record: RunRecord) => void): string[] {
    const problems: string[] = []
    for (const folders of walkCases(this.dir)) {
      if (this.#added.has(folders[0] as string)) continue
      try {
        const attempts = folders.flatMap((folder) => {
          const record = readRecord(folder)
          if (record && !existsSync(join(folder, IN_ATTEMPT.record))) writeRecord(folder, record)
          return record ?? []
        })
        if (attempts[0]) this.addCase(attempts, codeOf(attempts[0].file))
        for (const record of attempts) onRecord?.(record)
      } catch (error) {
        problems.push(messageOf(error))
      }
    }
    return problems
  }

  /** Writes the summary files. `run_result.json` comes last, as the sign that the run is over. */
  finish(ending: RunEnding = {}, totals: Totals = this.tally.totals()): RunResult {
    const { run_id, started_at, partial, options } = this.config
    this.#items.close()
    appendRows(this.#items.path, [])
    const result: RunResult = {
      format_version: FORMAT_VERSION,
      run_id,
      status: 'complete',
      partial,
      exit_code: Number(totals.cases.failed + totals.cases.errored > 0),
      finished_at: new Date().toISOString(),
      wall_clock_s: (Date.now() - Date.parse(started_at)) / 1000,
      execution_mode: this.tally.executionMode,
      eval_params: options,
      gates: [],
      problems: [],
      ...ending,
      ...totals,
      items_bytes: statSync(this.#items.path).size,
    }
    if (!this.#collection.isEmpty) this.#collection.finish('{\n', '}\n')
    this.#summary.finish(`${yamlFields(this.#summaryHead(result))}per_case:${this.#summary.isEmpty ? ' {}' : ''}\n`)
    this.#result.finish(`${JSON.stringify(result, null, 2).slice(0, -2)},\n  "per_case": {\n`, '  }\n}\n')
    // The result is also printed, and its problems may quote any error.
    return JSON.parse(asStored(JSON.stringify(result)))
  }

  #summaryHead({ run_id, status, cases, tags, cost_usd, num_turns, token_usage: used }: RunResult): object {
    const judges = [...this.tally.graders].map(([name, { verdicts, scores, stability }]) => {
      const { pass_rate, passed, failed, errored, skipped } = countVerdicts(verdicts)
      const counted = { scored_cases: passed + failed, errored_cases: errored, skipped_cases: skipped }
      return [name, { mean: mean(scores), pass_rate, ...counted, stability: stability ?? undefined }]
    })
    const read = sumKnown([used.input, used.cache_read, used.cache_create])
    return {
      format_version: FORMAT_VERSION,
      run_id,
      status,
      cases,
      tags,
      judges: Object.fromEntries(judges),
      run_metrics: {
        cost_per_turn_usd: ratio(cost_usd, num_turns),
        output_tokens_per_turn: ratio(used.output, num_turns),
        cache_hit_rate: ratio(used.cache_read, read),
        cost_per_mtok_usd: ratio(cost_usd, (sumKnown([read, used.output]) ?? 0) / 1e6),
      },
    }
  }
}
