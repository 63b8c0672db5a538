import { join, resolve } from 'node:path'
import type { ScrubSummary } from '../../reporters/scrub/scrubber.js'
import { UserError } from '../errors/user-error.js'
import type { AgentRef } from '../input-suite/agent-ref.js'
import { fromRoot } from '../paths/paths.js'
import {
  commitToolCalls,
  committedPath,
  promotedToolCalls,
  readCommitted,
  type TranscriptCall,
} from '../store/committed.js'
import { PROMOTED_RECORDINGS } from '../store/layout.js'
import { type Promotions, withPromotions } from '../store/promotions.js'
import { placeOf } from '../text/read-file.js'
import type { SourcedRecord } from './choose.js'
import { configIn, mentionsReplay, replayDirIn } from './config.js'
import { conversationsOf, type Promoted } from './conversation.js'
import { DatasetTarget } from './dataset-file.js'
import { type DatasetUse, findUses, type UseHints, useIn } from './eval-files.js'
import { newEvalFile, newEvalFileName } from './new-eval-file.js'
import { annotationsOf, type PlacedConversation, placeAll, shapeWarnings } from './rows.js'
import { scrubConversations } from './stand-ins.js'

/** Where and how to promote. */
export interface PromoteOptions {
  root: string
  runsDir: string
  /** The dataset's file. */
  to: string
  patterns: readonly string[]
  evalFile: UseHints
  /** The folder of recordings, in place of what the config says. */
  recordings?: string
  agent?: AgentRef
  /** Whether results that are JSON text are replayed as values. */
  parsesJson: boolean
}

/** What became of one conversation. */
export interface PromotedCase {
  /** Its row's id; null if it was skipped. */
  id: string | null
  status: 'added' | 'duplicate' | 'skipped'
  source: { from: string; case_id: string; trial: number }
  turns: number
  /** The files of recordings that were written, each with its case's id and the number of results in it. */
  recordings: { case_id: string; file: string; results: number }[]
  /** What the agent did, as a starting point for `expected`. */
  offered: unknown
  warnings: string[]
}

/** What a promotion did. */
export interface Promotion extends ScrubSummary {
  dataset: string
  added: number
  cases: PromotedCase[]
  recordings_dir: string
  /** The eval files that the recordings are for, from the project's root. */
  eval_files: string[]
  /** The eval file to save, if the dataset has none. */
  new_eval_file: { path: string; source: string } | null
  warnings: string[]
}

/** Where a dataset's recordings go. */
interface RecordingsPlace {
  dir: string
  uses: DatasetUse[]
  /** Whether the eval file has yet to be saved. */
  isNew: boolean
  warnings: string[]
}

function destinationOf({ root, runsDir, to, evalFile, recordings }: PromoteOptions): RecordingsPlace {
  const config = configIn(root)
  const dir = resolve(root, recordings ?? (config && replayDirIn(config)) ?? PROMOTED_RECORDINGS)
  const found = findUses(root, runsDir, to, evalFile)
  const live = config && mentionsReplay(config) ? [] : found.filter(({ file }) => !mentionsReplay(join(root, file)))
  const warnings = [
    ...(config
      ? []
      : ['This folder has no Vitest config. Promote from the root of the project, or run `runrecord init`.']),
    ...new Set(
      live.map(
        ({ file }) =>
          `${file} seems to replay no tool, so the real ones would run. Give its dataset { tools: { '*': 'replay' } }.`,
      ),
    ),
  ]
  if (found.length > 0) return { dir, uses: found, isNew: false, warnings }
  if (evalFile.suites.length > 0)
    throw new UserError(
      `--describe is for an eval file that uses ${placeOf(to)}, and none was found. Add --eval <file>.`,
    )
  const file = evalFile.file ? fromRoot(root, resolve(evalFile.file)) : newEvalFileName(root, to)
  return { dir, uses: [useIn(file, [])], isNew: true, warnings }
}

const asCall = ({ name, arguments: given, result, error }: Promoted['answers'][number]): TranscriptCall => ({
  name,
  arguments_parsed: given,
  arguments_received: null,
  result_raw: result,
  error,
  completed: true,
  answered_by: null,
})

function caseOf({ from, case_id, trial, turns, warnings }: Promoted): PromotedCase {
  const source = { from, case_id, trial }
  return { id: null, status: 'skipped', source, turns: turns.length, recordings: [], offered: null, warnings }
}

/** Writes a row's recordings. An old row keeps those that it has, since a person may have corrected them. */
function record(
  { conversation, row, isNew, matches }: PlacedConversation,
  { dir, uses }: RecordingsPlace,
): PromotedCase {
  const hasFirst = !isNew && promotedToolCalls(dir, row.annotations) !== undefined
  const owners = (hasFirst ? [] : uses)
    .map(({ file, prefix }) => ({ file, case_id: `${prefix}/${row.id}` }))
    .filter(({ case_id }) => isNew || !readCommitted(committedPath(dir, case_id))?.given_tool_calls)
  const lacking = conversation.answers.length > 0 ? owners : []
  const recordings = (matches ? lacking : []).map((owner) => ({
    case_id: owner.case_id,
    file: committedPath(dir, owner.case_id),
    results: commitToolCalls(dir, owner, conversation.answers.map(asCall)),
  }))
  const stale = 'Its row has no recordings and another input, so none were written. Delete the row, and promote again.'
  const warnings = isNew ? conversation.warnings : recordings.length < lacking.length ? [stale] : []
  return {
    ...caseOf(conversation),
    id: row.id,
    status: isNew ? 'added' : 'duplicate',
    recordings,
    offered: row.offered,
    warnings,
  }
}

function addTo(known: Promotions, save: () => void, real: readonly Promoted[], options: PromoteOptions): Promotion {
  const { root, to, patterns, agent } = options
  const target = new DatasetTarget(to)
  const destination = destinationOf(options)
  const { dir, uses } = destination
  const { file: path, prefix } = uses[0] as DatasetUse
  const recorded = target.rows.map((row) => [
    promotedToolCalls(dir, annotationsOf(row)),
    uses.map((use) => readCommitted(committedPath(dir, `${use.prefix}/${String(row.id)}`))?.given_tool_calls),
  ])
  const { scrubbed, summary } = scrubConversations(real, {
    patterns,
    known: known.stand_ins,
    inUse: [target.text, recorded],
  })
  const pairs = scrubbed.map((one, at): [Promoted, Promoted] => [real[at] as Promoted, one])
  const placed = placeAll(
    pairs.filter(([{ turns }]) => turns.length > 0),
    target,
    known.conversations,
    prefix,
  )
  const rows = placed.flatMap(({ row, isNew }) => (isNew ? row : []))
  const write = rows.length > 0 ? target.prepare(rows) : undefined

  // The rows come last, so that none is ever there without its recordings.
  save()
  const cases = placed.map((one) => record(one, destination))
  write?.()
  const skipped = scrubbed.filter(({ turns }) => turns.length === 0)
  return {
    dataset: to,
    added: rows.length,
    cases: [...cases, ...skipped.map((one) => caseOf({ ...one, warnings: ['It shows no message of the user.'] }))],
    recordings_dir: dir,
    eval_files: [...new Set(uses.map(({ file }) => file))],
    new_eval_file: destination.isNew ? { path, source: newEvalFile(join(root, path), target, agent) } : null,
    ...summary,
    warnings: [...destination.warnings, ...shapeWarnings(target, rows)],
  }
}

/** Adds conversations to a dataset, scrubbed, and keeps what their tools answered as the new cases' recordings. */
export function promote(candidates: readonly SourcedRecord[], options: PromoteOptions): Promotion {
  const real = conversationsOf(candidates, options.parsesJson)
  if (real.every(({ turns }) => turns.length === 0)) {
    throw new UserError(
      "No chosen conversation shows a message of the user. A trace must hold the messages' content, and a test must use run.agent or run.converse.",
    )
  }
  return withPromotions(options.runsDir, options.to, (known, save) => addTo(known, save, real, options))
}
