// The files of a run, outside its cases, that have a format of ours.

import { parse } from 'yaml'
import { z } from 'zod'
import { stabilitySchema, statusSchema, verdictSchema } from '../../src/record/schema.js'
import { IN_RUN } from '../../src/store/layout.js'
import { pairwiseSchema } from '../../src/store/pairwise.js'
import { readReview } from '../../src/store/review.js'
import { configSchema, countsSchema, metricsSchema, resultSchema } from '../../src/store/schema.js'
import { whySchema } from '../../src/store/why.js'
import { yamlFields } from '../run-directory/yaml.js'

/** How to read and write one such file, and which parts of it are structure. */
export interface Document {
  schema: z.ZodType
  parse(text: string, runDir: string): unknown
  print(value: object): string
}

const text = z.string()
const numbers = (...names: string[]) => z.object(Object.fromEntries(names.map((name) => [name, z.number()])))
const byName = (schema: z.ZodType) => z.record(text, schema)

const stepResult = metricsSchema.extend({ exit_code: z.number() })
const caseResult = stepResult.extend({
  verdict: verdictSchema,
  status: statusSchema,
  steps: byName(stepResult),
  error: text,
})
const graderSummary = numbers('mean', 'pass_rate', 'scored_cases', 'errored_cases', 'skipped_cases').extend({
  stability: numbers('samples', 'stable_cases', 'total_cases'),
})
const caseSummary = z.object({
  value: z.number(),
  verdict: verdictSchema,
  rationale: text,
  judge_type: z.enum(['code', 'llm', 'test']),
  error: text,
  trials: numbers('passed', 'scored'),
  stopped_after_trial: z.number(),
  stability: stabilitySchema,
  sample_rationales: z.array(text),
})
const summary = resultSchema.pick({ format_version: true, run_id: true, status: true }).extend({
  cases: countsSchema,
  tags: byName(countsSchema),
  judges: byName(graderSummary),
  run_metrics: numbers('cost_per_turn_usd', 'output_tokens_per_turn', 'cache_hit_rate', 'cost_per_mtok_usd'),
  per_case: byName(byName(caseSummary)),
})

const review = numbers('format_version', 'reviewed_cases', 'feedback_cases').extend({
  run_id: text,
  reviewer: text,
  feedback: byName(text),
  labels: z.array(z.object({ case_id: text, trial: z.number(), grader: text, verdict: verdictSchema })),
})

const json = {
  parse: (source: string) => JSON.parse(source),
  print: (value: object) => `${JSON.stringify(value, null, 2)}\n`,
}
// The check for doubled keys takes time with the square of the cases.
const yaml = { parse: (source: string) => parse(source, { uniqueKeys: false, logLevel: 'error' }), print: yamlFields }

/** A file in `pairwise/`. */
export const PAIRWISE: Document = { ...json, schema: pairwiseSchema }

/** Each file at the run's root, by its name. */
export const DOCUMENTS = new Map<string, Document>([
  [
    IN_RUN.config,
    {
      ...json,
      schema: configSchema,
      // No process writes the copy, and the machine's name is nobody's business.
      parse: (source) => ({ ...JSON.parse(source), process: { pid: 0, host: '', started: null } }),
    },
  ],
  [IN_RUN.result, { ...json, schema: resultSchema.extend({ per_case: byName(caseResult) }) }],
  [IN_RUN.why, { ...json, schema: whySchema }],
  [IN_RUN.collection, { ...json, schema: byName(byName(z.number())) }],
  [IN_RUN.summary, { ...yaml, schema: summary }],
  [IN_RUN.review, { ...yaml, schema: review, parse: (_, runDir) => readReview(runDir) }],
])
