// A search's folder: `<runs>/.optimize/<id>/`, with `state.json` and the candidates' runs.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { didYouMean, UserError } from '../errors/user-error.js'
import { POLICIES } from '../plan/tool-policies.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { newRunId, prepareRunsDir } from '../store/create-run.js'
import { readChecked } from '../store/files.js'
import { IN_RUNS, IN_SEARCH } from '../store/layout.js'
import { configSchema } from '../store/schema.js'
import { entriesOf } from '../store/walk.js'
import { writeJson } from '../store/write.js'
import { isAlive, thisProcess } from '../store/writer-process.js'

const [strings, optional] = [z.array(z.string()), z.string().optional()]

const settingsSchema = z.object({
  source: z.object({
    tools: z.record(z.string(), z.enum(POLICIES)).optional(),
    /** Vitest's file filters. */
    filters: strings,
    config: optional,
    agent: optional,
    inputs: optional,
    goal: optional,
    graders: optional,
    /** The model that grades each goal. */
    goalModel: optional,
  }),
  prompts: strings,
  names: strings,
  model: optional,
  proposer: optional,
  validationInputs: optional,
  validationSplit: z.number().optional(),
  strategy: z.enum(['pareto', 'greedy']),
  iterations: z.number(),
  batchSize: z.number(),
  seed: z.string(),
  budgetUsd: z.number().optional(),
})

const scoreSchema = z.object({
  case_id: z.string(),
  /** From 0 to 1. */
  score: z.number(),
  /** The `mustPass` judges that it did not pass. */
  must_pass_failed: strings,
})
const evaluationSchema = z.object({ run: z.string(), cases: z.array(scoreSchema) })

const target = { name: z.string(), text: z.string() }

const stateSchema = z.object({
  format_version: z.number(),
  id: z.string(),
  started_at: z.string(),
  /** The folder that the settings' paths are from. */
  cwd: z.string(),
  process: configSchema.shape.process,
  options: settingsSchema,
  /** The case ids on each side of `--validation-split`. */
  split: z.object({ training: strings, held_out: strings }).nullable(),
  targets: z.array(
    z.union([z.object({ ...target, path: z.string(), sha256: z.string() }), z.object({ ...target, path: z.null() })]),
  ),
  baseline: evaluationSchema.nullable(),
  /** Every answer that the search has had. Resuming goes through them again, at no cost. */
  proposals: strings,
  evaluations: z.array(evaluationSchema.extend({ key: z.string(), held_out: z.boolean() })),
  proposer_cost_usd: z.number(),
  proposer_unpriced_calls: z.number(),
  candidates: z.array(
    z.object({
      id: z.number(),
      parent: z.number().nullable(),
      /** A text for each target. */
      texts: strings,
      /** Why it was turned down; null if it may be a parent and the winner. */
      rejected: z.string().nullable(),
      batch: evaluationSchema.nullable(),
      /** On every training case. */
      full: evaluationSchema.nullable(),
    }),
  ),
})

/** The flags of `runrecord optimize`. */
export type StoredSettings = z.infer<typeof settingsSchema>
/** A search's `state.json`. */
export type State = z.infer<typeof stateSchema>

/** A search on disk. */
export interface Search {
  dir: string
  state: State
}

const folderIn = (runsDir: string): string => join(runsDir, IN_RUNS.searches)
const statePath = (dir: string): string => join(dir, IN_SEARCH.state)

/** Writes the state, whole or not at all. */
export function save({ dir, state }: Search): void {
  writeJson(statePath(dir), state)
}

/** A new search. Nothing of it is on disk until it is saved. */
export function newSearch(runsDir: string, options: StoredSettings): Search {
  prepareRunsDir(runsDir)
  const id = newRunId()
  const state: State = {
    format_version: FORMAT_VERSION,
    id,
    started_at: new Date().toISOString(),
    cwd: process.cwd(),
    process: thisProcess(),
    options,
    split: null,
    targets: [],
    baseline: null,
    proposals: [],
    evaluations: [],
    proposer_cost_usd: 0,
    proposer_unpriced_calls: 0,
    candidates: [],
  }
  return { dir: join(folderIn(runsDir), id), state }
}

const readSearch = (dir: string): Search => ({ dir, state: readChecked(statePath(dir), stateSchema) as State })

/** An id tells the time only to the second, so the searches of the last one are read to tell them apart. */
function newestOf(folder: string, ids: string[]): Search | undefined {
  const second = ids.toSorted().at(-1)?.slice(0, 15) ?? ''
  const searches = ids.filter((id) => id.startsWith(second)).map((id) => readSearch(join(folder, id)))
  return searches.sort((a, b) => a.state.started_at.localeCompare(b.state.started_at)).at(-1)
}

/** Takes over the search that an id or `latest` names. */
export function reopenSearch(runsDir: string, ref: string): Search {
  const folder = folderIn(runsDir)
  // A command that failed before it had its cases leaves runs, but no state.
  const ids = entriesOf(folder).flatMap(({ name }) => (existsSync(statePath(join(folder, name))) ? name : []))
  const search =
    ref === 'latest' ? newestOf(folder, ids) : ids.includes(ref) ? readSearch(join(folder, ref)) : undefined
  if (!search)
    throw new UserError(`There is no search "${ref}" in ${folder}.${ref === 'latest' ? '' : didYouMean(ref, ids)}`)
  const { id, cwd, process: writer } = search.state
  if (isAlive(writer)) throw new UserError(`Search ${id} is still running, as process ${writer.pid}.`)
  if (cwd !== process.cwd()) throw new UserError(`Search ${id} was started in ${cwd}. Resume it from there.`)
  search.state.process = thisProcess()
  return search
}
