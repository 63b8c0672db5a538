import { existsSync, mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { RunWriter } from '../../reporters/run-directory/writer.js'
import { Attempt } from '../attempt/attempt.js'
import { rootScope } from '../attempt/scope.js'
import { failedStatus, invertedEnding } from '../attempt/status.js'
import type { Definition } from '../judge/definition.js'
import { storedPath } from '../judge/files.js'
import { failureOf, gradeInto } from '../judge/grade.js'
import { FORMAT_VERSION } from '../record/blank.js'
import type { Grading, RunRecord } from '../record/schema.js'
import { itemsByCase } from '../store/counts.js'
import { createRun } from '../store/create-run.js'
import { copyIfThere, linkOrCopy } from '../store/files.js'
import { itemsOf, judgeItem } from '../store/items.js'
import { Journal, removeJournals } from '../store/journal.js'
import { IN_RUN } from '../store/layout.js'
import { RunReader } from '../store/open-run.js'
import { copyPromptTexts } from '../store/prompt-texts.js'
import { openRecordSink } from '../store/record-sink.js'
import type { Item, RunConfig } from '../store/schema.js'
import { loadJudges } from '../user-modules/judges.js'
import { CONCURRENCY, inOrder } from './pool.js'
import { checkFinished, type StoredTrial, trialsOf } from './stored-outputs.js'

type Ending = Pick<RunRecord, 'status' | 'error' | 'failing_judge'>
type Ruling = Pick<Grading, 'grader' | 'verdict' | 'evidence' | 'advisory' | 'injection_probe'>

/**
 * How the test ends under the new verdicts. It is known only where the `judges` option had the last word: after a
 * `toPassJudge` that comes out otherwise, the rest of the test would have to run.
 */
function endingOf({ record, judged }: StoredTrial, rulings: readonly Ruling[], names: ReadonlySet<string>): Ending {
  const { status, error, failing_judge, expects_failure, assertions } = record
  const open = status === (expects_failure ? 'failed' : 'passed') || failing_judge !== null
  const asserted = new Set(assertions.map(({ args }) => (args[0] as { name?: unknown } | null)?.name))
  const byPath = assertions.some(({ matcher, args }) => matcher === 'toPassJudge' && typeof args[0] === 'string')
  const deciding = new Set(judged.map((item) => item.grader).filter((name) => !asserted.has(name)))
  if (!open || byPath || ![...names].some((name) => deciding.has(name))) return { status, error, failing_judge }
  const against = rulings.find(
    (one) => deciding.has(one.grader) && !one.injection_probe && !one.advisory && one.verdict !== 'PASS',
  )
  if (expects_failure) return { ...invertedEnding(!!against), failing_judge: against?.grader ?? null }
  if (!against) return { status: 'passed', error: null, failing_judge: null }
  const ended = against.verdict === 'FAIL' ? failedStatus(record.llm_calls) : 'errored'
  return { status: ended, error: failureOf(against), failing_judge: against.grader }
}

function linkFiles(record: RunRecord, folder: string): void {
  for (const file of [...record.artifacts, ...record.modified_files]) {
    const [from, to] = [storedPath(record, file), join(folder, file.stored ?? '')]
    if (!from || !existsSync(from) || existsSync(to)) continue
    mkdirSync(dirname(to), { recursive: true })
    linkOrCopy(from, to)
  }
}

async function regrade(
  trial: StoredTrial,
  judges: readonly Definition[],
  into: { journal: Journal; config: RunConfig },
): Promise<{ record: RunRecord; items: Item[] }> {
  const { record: old, test, judged } = trial
  const { run_id } = into.config
  const names = new Set(judges.map((judge) => judge.name))
  const attempt = new Attempt(
    {
      ...old,
      format_version: FORMAT_VERSION,
      suite_run_id: run_id,
      // The agent's calls cost nothing now.
      llm_calls: old.llm_calls.map((call) => ({ ...call, replayed: true })),
      auxiliary_calls: old.auxiliary_calls.map((call) => ({ ...call, replayed: true })),
      test_calls: old.test_calls.map((call) => ({ ...call, replayed: true })),
      judge_calls: [],
      gradings: old.gradings.filter((one) => !names.has(one.grader)),
    },
    { sink: openRecordSink(into.journal, old) },
  )
  linkFiles(old, attempt.folder)
  if (test.verdict !== 'SKIP') await Promise.all(judges.map((judge) => gradeInto(rootScope(attempt), judge, old)))
  attempt.stop(new Error('The judge has timed out.'))

  const kept = judged.filter((item) => !names.has(item.grader))
  const fresh = attempt.draft.gradings.filter((one) => names.has(one.grader))
  const record = attempt.close(endingOf(trial, [...kept, ...fresh], names))
  const { status, verdict, score, evidence } =
    record.status === old.status && record.error === old.error ? test : (itemsOf(record, null)[0] as Item)
  const own = { ...test, run_id, status, verdict, score, evidence }
  const others = kept.map((item) => ({ ...item, run_id, status }))
  return { record, items: [own, ...others, ...fresh.map((one) => judgeItem(own, one, record.judge_calls))] }
}

/**
 * Grades a run's stored outputs with the judges that `ref` names, and gives the result: a whole run in
 * `<run>/rescores/<id>/`. Each judge replaces the one of its name, and the verdicts of the others are carried over.
 */
export async function rescoreWithJudge(
  run: RunReader,
  ref: string,
  concurrency: number = CONCURRENCY,
): Promise<RunReader> {
  checkFinished(run)
  const judges = await loadJudges(ref)
  const { git, files, name_pattern, shard, options } = run.config
  const into = createRun(join(run.dir, IN_RUN.rescores), {
    ...{ git, files, name_pattern, shard },
    kind: 'rescore',
    partial: run.status !== 'complete' || (run.result?.partial ?? run.config.partial),
    options: { ...options, judge: ref, rescored_judges: judges.map((judge) => judge.name) },
    parents: [run.id],
  })
  copyPromptTexts(run.dir, into.dir)
  copyIfThere(join(run.dir, IN_RUN.sources), join(into.dir, IN_RUN.sources))
  const writer = new RunWriter(into)
  const journal = new Journal(into.dir)
  const cases = inOrder(itemsByCase(run), concurrency, async (items) => {
    const graded = []
    for (const trial of trialsOf(run, items)) graded.push(await regrade(trial, judges, { ...into, journal }))
    return graded
  })
  for await (const trials of cases) {
    const records = trials.map((trial) => trial.record)
    if (records.length > 0)
      writer.addCase(
        records,
        trials.flatMap((trial) => trial.items),
      )
  }
  removeJournals(into.dir)
  writer.finish()
  return new RunReader(into.dir)
}
