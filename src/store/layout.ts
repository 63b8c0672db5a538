// The name of every stored file and folder, by the folder that holds it. docs/formats.md says what each one holds.

/** In the project's `eval` folder. All but the runs are meant to be committed. */
export const IN_EVAL = { runs: 'runs', frozen: 'frozen', noise: 'noise.jsonl', rationales: 'rationales.jsonl' } as const

/** In a frozen set. */
export const IN_FROZEN_SET = { head: 'set.json', items: 'items.jsonl', files: 'files' } as const

/** Where promoted cases' recordings are, from the root of a project that sets no `replay.dir`. */
export const PROMOTED_RECORDINGS = 'eval/recordings'

/** In the folder of all runs. Each starts with a dot, which no run's name does. */
export const IN_RUNS = {
  cache: '.cache',
  replay: '.cache/replay',
  digests: '.cache/trend',
  totals: '.cache/totals',
  prices: '.cache/prices',
  searches: '.optimize',
  suites: '.suites',
  pairwise: '.pairwise',
  promotions: '.promotions',
} as const

/** In the folder of one search of `runrecord optimize`. */
export const IN_SEARCH = { state: 'state.json', runs: 'runs' } as const

/** In the folder of one batch of an experiment of `runrecord why`, beside the batch's run. */
export const IN_BATCH_OF_TRIES = { tries: 'tries.json' } as const

/** In a run's directory. */
export const IN_RUN = {
  config: 'config.json',
  items: 'items.jsonl',
  sources: 'sources.jsonl',
  prompts: 'prompts',
  result: 'run_result.json',
  summary: 'summary.yaml',
  collection: 'collection.json',
  inputsSummary: 'summary.json',
  report: 'report.html',
  review: 'review.yaml',
  accepted: 'accepted.json',
  cases: 'cases',
  journals: 'journals',
  batches: 'batch',
  services: 'services',
  rescores: 'rescores',
  why: 'why.json',
  experiments: 'experiments',
  pairwise: 'pairwise',
  claims: '.claims',
  beingPruned: '.pruned-cases',
} as const

/** In an attempt's folder. */
export const IN_ATTEMPT = {
  record: 'record.json',
  /** In format version 1 each attempt had a journal of its own. */
  journal: 'journal.jsonl',
  replies: 'replies.raw',
  error: 'error.txt',
  metrics: 'run_result.json',
  input: 'input.json',
  evalRecord: 'eval-record.json',
  stdout: 'stdout.log',
  stderr: 'stderr.log',
  events: 'events.json',
  steps: 'steps',
  subagents: 'subagents',
  artifacts: 'artifacts',
  modified: '_modified',
  workdir: 'workdir',
} as const

const { stdout, stderr, events, steps, subagents, artifacts, modified, workdir } = IN_ATTEMPT

/** What commands printed. A run's first batch keeps these at the run's root, and each later one in its own folder. */
export const COMMAND_LOGS: readonly string[] = [stdout, stderr, events, steps, subagents]

/** The folders of the files that are collected from a workspace. */
export const COLLECTED: readonly string[] = [artifacts, modified]

/** Whether a folder inside a case's folder holds the agent's files, where no record is to be looked for. */
export function holdsAgentFiles(name: string): boolean {
  return name === steps || name === subagents || name === workdir || COLLECTED.includes(name)
}

/** Whether a folder inside a case's folder is that of a later trial or attempt. */
export function isLaterAttempt(name: string): boolean {
  return /^(?:trial|attempt)-\d+$/.test(name)
}

/** Whether a file holds an attempt's record: finished, compressed or in the making. */
export function holdsRecord(name: string): boolean {
  return name === IN_ATTEMPT.record || name === `${IN_ATTEMPT.record}.gz` || name === IN_ATTEMPT.journal
}

/** Whether a file or folder was left by a write or a prune that did not finish. */
export function isUnfinished(name: string): boolean {
  return /\.(?:tmp|part)$/.test(name) || name === IN_RUN.beingPruned
}

/** The name of the log of the service that an eval file started on a port. */
export function serviceLog(evalFileName: string, port: number): string {
  return `${evalFileName.split('.')[0]?.replace(/[^\w-]/g, '_')}-${port}.log`
}

/** The name of a run's `nth` report against one baseline. */
export function comparisonReport(baselineId: string, nth: number): string {
  return `report-vs-${baselineId}${nth > 1 ? `-${nth}` : ''}.html`
}

/** Whether a file or folder at a run's root holds transcripts, as its reports and its batches' logs do. */
export function holdsTranscripts(name: string): boolean {
  return (
    /^report(?:-vs-.*)?\.html$/.test(name) ||
    name === IN_RUN.batches ||
    name === IN_RUN.services ||
    name === IN_RUN.experiments ||
    name === IN_RUN.journals ||
    COMMAND_LOGS.includes(name)
  )
}
