// What `runrecord why` keeps beside a run: its result, and the runs of its experiments.
import { join } from 'node:path'
import * as z from 'zod'
import { FORMAT_VERSION } from '../record/blank.js'
import { readChecked } from './files.js'
import { IN_BATCH_OF_TRIES, IN_RUN } from './layout.js'
import { entriesOf } from './walk.js'
import { writeJson } from './write.js'

const text = z.string().nullable()
const cases = z.array(z.string())
const ids = z.array(z.number())
const passCount = z.object({ passes: z.number(), tries: z.number() })

const differenceSchema = z.object({
  /** Counted from 1. */
  id: z.number(),
  factor: z.enum(['prompt', 'dataset', 'model', 'temperature', 'sampling', 'tool_schema', 'tool_result']),
  title: z.string(),
  /** `file:line` in the newer run's files. */
  location: text,
  /** The baseline's text and the newer run's; null on the side that lacks it. */
  removed: text,
  added: text,
})

/** `why.json`. Each regressed case is in one proof, or in `noise`, `not_restored`, `not_settled` or `not_examined`. */
export const whySchema = z.object({
  format_version: z.number(),
  baseline_id: z.string(),
  run_id: z.string(),
  finished_at: z.string(),
  regressed: cases,
  differences: z.array(differenceSchema),
  /** Each difference that is in a proof, with the cases that it explains. */
  causes: z.array(differenceSchema.extend({ cases })),
  proofs: z.array(
    z.object({
      differences: ids,
      /** Of several: they hurt only `together`, or `each` hurts by itself. */
      relation: z.enum(['alone', 'together', 'each']),
      cases,
      undone: passCount,
      as_is: passCount,
      p: z.number(),
      first_wrong_step: text,
      /** Cases that the change had fixed, and that fail with this undone; null if that was not checked. */
      breaks: cases.nullable(),
    }),
  ),
  noise: cases,
  /**
   * Cases that fail with every difference undone. The cause is `provider` if they pass on the baseline's answers.
   * Otherwise it is `elsewhere` if code changed, and `world` if not.
   */
  not_restored: passCount.extend({ cause: z.enum(['elsewhere', 'provider', 'world']), cases }).nullable(),
  /** Cases about which the evidence is not enough. They still failed without the differences `ruled_out`. */
  not_settled: z
    .object({ reason: z.enum(['budget', 'no_answers', 'weak_evidence']), cases, ruled_out: ids })
    .nullable(),
  not_examined: cases,
  /** How many cases the change fixed, and how many of them each proof's `breaks` is out of. */
  fixed: z.object({ cases: z.number(), checked: z.number() }),
  /** Source files that differ between the runs, without the prompts whose edits are among the differences. */
  changed_files: z.array(z.string()),
  warnings: z.array(z.string()),
  /** All that the experiment has paid for, judges included. The cost is null if a call has no known price. */
  model_calls: z.number(),
  cost_usd: z.number().nullable(),
  replayed_calls: z.number(),
  /** The model calls of one run of the suite; null if that is not known. */
  rerun_model_calls: z.number().nullable(),
})

/** A result of `runrecord why`. */
export type WhyResult = z.infer<typeof whySchema>

/** For each case of a batch, the names of its tries in the order of its trials. */
const batchSchema = z.object({ tries: z.array(z.tuple([z.string(), z.array(z.string())])) })

/** One start of Vitest for an experiment. Its run, if it came so far, is inside `folder`. */
export type StoredBatch = z.infer<typeof batchSchema> & { folder: string }

/** Stores a result beside its run, in place of an earlier one, and gives its path. */
export function writeWhy(runDir: string, result: WhyResult): string {
  writeJson(join(runDir, IN_RUN.why), result)
  return join(runDir, IN_RUN.why)
}

/** The newest result of `runrecord why` for a run; undefined if there is none. */
export function readWhy(runDir: string): WhyResult | undefined {
  return readChecked(join(runDir, IN_RUN.why), whySchema)
}

/** The folders of a run's experiments on one question, oldest first, and the name for a further one. */
export function experimentFolders(runDir: string, question: string): { earlier: string[]; next: string } {
  const named = (nth: number): string => join(runDir, IN_RUN.experiments, `${question}-${nth}`)
  const earlier: string[] = []
  while (entriesOf(named(earlier.length + 1)).length > 0) earlier.push(named(earlier.length + 1))
  return { earlier, next: named(earlier.length + 1) }
}

/** An experiment's batches, oldest first. */
export function readBatches(experimentDir: string): StoredBatch[] {
  const names = entriesOf(experimentDir).map(({ name }) => name)
  return names
    .sort((a, b) => Number(a) - Number(b))
    .flatMap((name) => {
      const folder = join(experimentDir, name)
      const batch = readChecked(join(folder, IN_BATCH_OF_TRIES.tries), batchSchema)
      return batch ? { ...batch, folder } : []
    })
}

/** Notes a batch before it starts, so that its records can be told apart even if it is interrupted. */
export function addBatch(experimentDir: string, tries: StoredBatch['tries']): StoredBatch {
  const last = Math.max(0, ...entriesOf(experimentDir).map(({ name }) => Number(name) || 0))
  const folder = join(experimentDir, String(last + 1))
  writeJson(join(folder, IN_BATCH_OF_TRIES.tries), { format_version: FORMAT_VERSION, tries })
  return { folder, tries }
}
