import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { isSafeName } from './folders.js'
import { writeJson } from './write.js'

/** Which side a judge preferred. */
export type Winner = 'a' | 'b' | 'tie'

/** What the judge said of one pair of outputs, with each side shown first. */
export interface Vote {
  trial: number
  a_first: Winner | null
  b_first: Winner | null
  error: string | null
}

/** One case, head to head. Its `winner` is null if and only if it has an `error`. */
export interface PairwiseCase {
  case_id: string
  winner: Winner | null
  error: string | null
  reasoning: string | null
  votes: Vote[]
}

/** A result of `runrecord judge`. */
export interface PairwiseResult {
  format_version: number
  /** Run ids, or the paths of two files. */
  run_a: string
  run_b: string
  /** Wins, ties and errors together. */
  cases_compared: number
  wins_a: number
  wins_b: number
  ties: number
  errors: number
  /** `wins_b` over `cases_compared`. */
  win_rate: number | null
  sign_test_p: number | null
  /** The share of votes whose two orders disagreed. */
  order_sensitivity: number | null
  judged_at: string
  /** Null where each case's own goal was used. */
  goal: string | null
  model: string
  served_models: string[]
  samples: number
  cost_usd: number | null
  unpriced_calls: number
  per_case: PairwiseCase[]
}

/** Stores a result in `folder` as `<name>.json`, or with a suffix if that is taken, and gives its path. */
export function storePairwise(folder: string, name: string, result: PairwiseResult): string {
  const stem = join(folder, isSafeName(name) ? name : 'run')
  let path = `${stem}.json`
  for (let nth = 2; existsSync(path); nth++) path = `${stem}-${nth}.json`
  writeJson(path, result)
  return path
}
