import { existsSync, statSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { scrubSummaryText } from '../../../reporters/scrub/summary.js'
import { labelled } from '../../../reporters/terminal/summary.js'
import { UserError } from '../../errors/user-error.js'
import { findAgent } from '../../input-suite/agent-ref.js'
import { fromRoot, isInside } from '../../paths/paths.js'
import { choose, type SourcedRecord } from '../../promote/choose.js'
import { type PromotedCase, type Promotion, promote } from '../../promote/promote.js'
import type { RunRecord } from '../../record/schema.js'
import { findRun, isRun } from '../../store/find-runs.js'
import { finalAttempts } from '../../store/items.js'
import { readRecord } from '../../store/record-file.js'
import { type Label, readReview } from '../../store/review.js'
import { attemptFoldersOf } from '../../store/walk.js'
import { oneLine, plural, printable } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { readTraceFiles, traceFilesAt } from '../../traces/read-paths.js'
import { choiceFlag, defineCommand, numberFlag } from '../command.js'
import { recordsOfRun, storedRecordAt, traceIdFlag } from '../stored-record.js'

const SHOWN = 20

function* named(from: string, records: Iterable<RunRecord>): Generator<SourcedRecord> {
  for (const record of records) yield { from: record.suite_run_id ?? from, record }
}

/** The records at a run, a case's folder, a record, a trace or a folder of traces. Only a run has labels. */
async function open(
  ref: string,
  runsDir: string,
  traceId?: string,
): Promise<{ all: Iterable<SourcedRecord>; labels?: Label[] }> {
  const isPath = (existsSync(ref) && !isRun(ref)) || /\.(?:jsonl?|ndjson|eval)$/i.test(ref)
  const stored = statSync(ref, { throwIfNoEntry: false })?.isDirectory()
    ? finalAttempts((isPath ? attemptFoldersOf(ref) : []).flatMap((folder) => readRecord(folder) ?? []))
    : [storedRecordAt(ref) ?? []].flat()
  if (isPath && stored.length === 0) {
    // The name goes into the dataset, where a path of this machine would mean nothing.
    const nameOf = (path: string): string =>
      isInside(process.cwd(), path) ? fromRoot(process.cwd(), path) : basename(path)
    const traces = await readTraceFiles(traceFilesAt([ref]), { traceId })
    return { all: traces.map(({ file, record }) => ({ from: nameOf(resolve(file)), record })) }
  }
  if (traceId !== undefined) throw new UserError('--trace-id works only with a trace file.')
  if (stored.length > 0) return { all: named(basename(ref), stored) }
  const { id, dir } = findRun(ref, runsDir)
  return { all: named(id, recordsOfRun(dir)), labels: readReview(dir)?.labels ?? [] }
}

function caseLines({ id, status, source, turns, recordings, warnings }: PromotedCase): [string, string[]] {
  const results = recordings[0] && plural(recordings[0].results, 'tool result')
  const line = {
    added: `${id}: ${plural(turns, 'turn')}, ${results ?? 'no tool results'}`,
    duplicate: `${id}${results ? `: wrote its missing ${results}` : ''}`,
    skipped: `${source.case_id} in ${source.from}`,
  }[status]
  const label = { added: 'Added', duplicate: 'Had already', skipped: 'Skipped' }[status]
  return [label, [oneLine(line, 200), ...warnings.map((warning) => `  ${oneLine(warning, 400)}`)]]
}

function textOf(done: Promotion): string {
  const { dataset, added, cases, new_eval_file: newFile } = done
  const files = cases.flatMap(({ recordings }) => recordings).length
  const more = cases.slice(SHOWN)
  const warned = more.filter(({ warnings }) => warnings.length > 0).length
  const facts = labelled([
    ...cases.slice(0, SHOWN).map(caseLines),
    ['', more.length > 0 ? `and ${more.length} more, ${warned} with warnings; --json lists them all` : []],
    [
      'Dataset',
      added > 0 ? `${plural(added, 'row')} added to ${placeOf(dataset)}` : `${placeOf(dataset)} is unchanged`,
    ],
    [
      'Recordings',
      files > 0
        ? `${plural(files, 'file')} in ${placeOf(done.recordings_dir)}, for ${printable(done.eval_files.join(', '))}`
        : [],
    ],
    ['Warning', done.warnings.map(printable)],
  ])
  const next = [
    `${scrubSummaryText(done)}\nPatterns cannot find everything: read the files before you commit them.`,
    'No new row has `expected`. What the agent did may be wrong, so it is only offered as a starting point.',
  ]
  const save = newFile
    ? [`No eval file uses this dataset. Save this as ${printable(newFile.path)}:`, newFile.source.trimEnd()]
    : []
  return [facts, ...(added > 0 ? next : []), ...save].join('\n\n')
}

export default defineCommand({
  summary: "Add real conversations to a dataset, with their tools' results as recordings",
  args: '<run or trace>',
  flags: {
    to: { value: 'file', help: 'The dataset to add to, or to make: YAML, JSON, JSONL, CSV or TSV' },
    case: { value: 'id', multiple: true, help: 'Only this case' },
    trial: { value: 'n', help: 'Only this trial, counted from 1' },
    'trace-id': traceIdFlag,
    failed: { help: 'Only what the test or a judge did not pass' },
    judge: { value: 'name', multiple: true, help: 'Only what this judge failed' },
    rules: { value: 'file', help: 'Only what breaks a rule in this file' },
    rule: { value: 'name', multiple: true, help: 'With --rules: only this rule counts' },
    label: { value: 'pass|fail', help: 'Only what has this label in the review' },
    pattern: { value: 'regex', multiple: true, help: 'Also scrub what this matches; /regex/i ignores case' },
    'parse-json': { help: 'Replay a result that is JSON text as its value' },
    agent: { value: 'file[:export]', help: 'The agent that a printed eval file imports' },
    eval: { value: 'file', help: 'The eval file that uses the dataset (default: search for it)' },
    describe: { value: 'name', multiple: true, help: 'The suites around its cases (default: read from the file)' },
    recordings: {
      value: 'dir',
      help: "The folder of recordings (default: the config's replay.dir, or eval/recordings)",
    },
  },
  async run({ args: [ref = ''], flags, runsDir }) {
    if (!flags.to) throw new UserError('Name the dataset: runrecord promote <run or trace> --to <file>')
    if (resolve(flags.to) === resolve(ref)) throw new UserError('--to names the trace itself. Name a dataset.')
    const label = choiceFlag('label', flags.label?.toLowerCase(), ['pass', 'fail'])
    const trial = numberFlag('trial', flags.trial, { min: 1, whole: true })
    const agent = flags.agent === undefined ? undefined : findAgent(flags.agent)
    const { all, labels } = await open(ref, runsDir, flags['trace-id'])
    if (label && !labels?.length) {
      const first = labels ? '' : 'Make a run with `runrecord import`. '
      throw new UserError(`${oneLine(ref, 260)} has no labels. ${first}Label its cases in \`runrecord view\`.`)
    }
    const { case: cases, failed, judge: judges, rules, rule: ruleNames } = flags
    const choice = {
      cases,
      trial,
      failed,
      judges,
      rules,
      ruleNames,
      label: label && (label === 'pass' ? 'PASS' : 'FAIL'),
    } as const
    const done = promote(choose(all, choice, labels ?? [], oneLine(ref, 260)), {
      root: process.cwd(),
      runsDir,
      to: resolve(flags.to),
      patterns: flags.pattern,
      evalFile: { file: flags.eval, suites: flags.describe },
      recordings: flags.recordings,
      agent,
      parsesJson: flags['parse-json'],
    })
    return { json: done, text: textOf(done) }
  },
})
