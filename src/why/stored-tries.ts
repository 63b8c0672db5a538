// The tries that an experiment has run, read off its stored runs. Nothing else is saved: the search asks again.
import { join } from 'node:path'
import { UserError } from '../errors/user-error.js'
import type { LlmCall, RunRecord } from '../record/schema.js'
import { findRuns } from '../store/find-runs.js'
import { attemptFolder } from '../store/folders.js'
import { finalAttempts } from '../store/items.js'
import { readBatches, type StoredBatch } from '../store/why.js'
import type { Try } from './search/tries.js'
import { priceOfTry, type Spend, spendIn, totalSpend } from './spend.js'

/** A try that was started. */
export interface StoredTry {
  /** Null if it gave no evidence. */
  passed: boolean | null
  /** Its attempt's folder. */
  folder: string
  /** Whether it got an answer from a model before it ended. */
  isAnswered: boolean
}

/** A try's name, which is the same each time that the search asks for it. */
export const nameOf = ({ undo, nth, start }: Omit<Try, 'caseId'>): string => `${armName(undo)}${nth} from ${start}`

const armName = (undo: readonly number[]): string => `undo [${undo}] try `

/** Errors that say nothing about the request: an outage, a rate limit or a bad key. */
function isNoEvidence({ error_kind: kind, http_status }: LlmCall): boolean {
  const status = http_status ?? 500
  if (kind === 'provider') return status < 400 || status >= 500 || [401, 402, 403, 408, 409, 429].includes(status)
  return kind === 'connection' || kind === 'cut_off'
}

/** Why an attempt says nothing about its case; undefined if it does say something. */
function whyNoEvidence({ status, skip_reason, llm_calls, judge_calls, test_calls }: RunRecord): string | undefined {
  if (status === 'skipped' || status === 'killed' || status === 'running') return skip_reason ?? `A try was ${status}.`
  const failed =
    status === 'passed'
      ? undefined
      : [llm_calls.at(-1), judge_calls.at(-1), test_calls.at(-1)].find((call) => call && isNoEvidence(call))
  return failed?.error ?? undefined
}

/** The tries in one experiment's folder, and what they cost. */
export class StoredTries {
  spend: Spend = totalSpend([])
  /** Why the last try that gave no evidence did not. */
  lastProblem: string | undefined
  /** For each case, the most that a try of it costs with nothing replayed. */
  readonly dearest = new Map<string, number>()
  readonly #tries = new Map<string, Map<string, StoredTry>>()

  constructor(folder: string) {
    for (const batch of readBatches(folder)) this.add(batch)
    this.lastProblem = undefined
  }

  /** A case's tries, by name. */
  of(caseId: string): ReadonlyMap<string, StoredTry> {
    return this.#tries.get(caseId) ?? new Map()
  }

  /** A case's tries with exactly these differences undone. */
  with(caseId: string, undo: readonly number[]): StoredTry[] {
    return [...this.of(caseId)].flatMap(([name, one]) => (name.startsWith(armName(undo)) ? one : []))
  }

  /** Notes what a record says about the price of its case. */
  notePrice(caseId: string, record: RunRecord): void {
    this.dearest.set(caseId, Math.max(this.dearest.get(caseId) ?? 0, priceOfTry(record).usd))
  }

  /** Reads a batch that has ended, in whatever way. */
  add({ folder, tries }: StoredBatch): void {
    const [run] = findRuns(folder)
    if (!run) return
    if (run.status === 'running')
      throw new UserError(`This experiment is still running, as process ${run.config.process.pid}. Wait for it to end.`)
    for (const [caseId, names] of tries) {
      const attempts = run.attemptsOf(caseId)
      this.spend = totalSpend([this.spend, ...attempts.map(spendIn)])
      const known = new Map(this.of(caseId))
      for (const record of finalAttempts(attempts)) {
        const problem = whyNoEvidence(record)
        this.lastProblem = problem ?? this.lastProblem
        this.notePrice(caseId, record)
        known.set(names[record.trial - 1] ?? '', {
          passed: problem === undefined ? record.status === 'passed' : null,
          folder: join(run.dir, attemptFolder(record)),
          isAnswered: record.llm_calls.some(({ error, duration_ms }) => error === null && duration_ms !== null),
        })
      }
      this.#tries.set(caseId, known)
    }
  }
}
