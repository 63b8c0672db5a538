import { existsSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod'
import { isSafeName } from './folders.js'
import { writeJson } from './write.js'

const [text, number] = [z.string().nullable(), z.number().nullable()]
const winnerSchema = z.enum(['a', 'b', 'tie'])
const winner = winnerSchema.nullable()
const voteSchema = z.object({ trial: z.number(), a_first: winner, b_first: winner, error: text })
const caseSchema = z.object({ case_id: z.string(), winner, error: text, reasoning: text, votes: z.array(voteSchema) })

/** A file in `pairwise/`. */
export const pairwiseSchema = z.object({
  format_version: z.number(),
  /** Run ids, or the paths of two files. */
  run_a: z.string(),
  run_b: z.string(),
  /** Wins, ties and errors together. */
  cases_compared: z.number(),
  wins_a: z.number(),
  wins_b: z.number(),
  ties: z.number(),
  errors: z.number(),
  /** `wins_b` over `cases_compared`. */
  win_rate: number,
  sign_test_p: number,
  /** The share of votes whose two orders disagreed. */
  order_sensitivity: number,
  judged_at: z.string(),
  /** Null where each case's own goal was used. */
  goal: text,
  model: z.string(),
  served_models: z.array(z.string()),
  samples: z.number(),
  cost_usd: number,
  unpriced_calls: z.number(),
  per_case: z.array(caseSchema),
})

/** Which side a judge preferred. */
export type Winner = z.infer<typeof winnerSchema>
/** What the judge said of one pair of outputs, with each side shown first. */
export type Vote = z.infer<typeof voteSchema>
/** One case, head to head. Its `winner` is null if and only if it has an `error`. */
export type PairwiseCase = z.infer<typeof caseSchema>
/** A result of `runrecord judge`. In a report, side `a` is the baseline. */
export type PairwiseResult = z.infer<typeof pairwiseSchema>

/** Stores a result in `folder` as `<name>.json`, or with a suffix if that is taken, and gives its path. */
export function storePairwise(folder: string, name: string, result: PairwiseResult): string {
  const stem = join(folder, isSafeName(name) ? name : 'run')
  let path = `${stem}.json`
  for (let nth = 2; existsSync(path); nth++) path = `${stem}-${nth}.json`
  writeJson(path, result)
  return path
}
