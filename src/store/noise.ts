import { join } from 'node:path'
import { appendToLog, evalDir, readLog } from './eval-files.js'
import { IN_EVAL } from './layout.js'

/** How much a judge disagrees with itself on the same outputs. Rates are from 0 to 1. */
export interface NoiseFloor {
  /** The judge's name. */
  judge: string
  grader_sha256: string | null
  prompt_sha256: string | null
  /** The share of outputs whose verdict differs between two repeats, averaged over all pairs of repeats. */
  churn: number
  /** The widest gap between the pass rates of two repeats. */
  shift: number
  /** The same for each probe family's flip rate. */
  probe_shifts: { family: string; shift: number }[]
  items: number
  repeats: number
  /** The run or frozen set that was graded: `run:<id>` or `frozen:<name>`. */
  source: string
  measured_at: string
}

const noisePath = (runsDir: string): string => join(evalDir(runsDir), IN_EVAL.noise)

/** Each judge's newest noise floor, or its newest on `source` where it has one. */
export function readNoiseFloors(runsDir: string, source?: string): NoiseFloor[] {
  const isFloor = (row: NoiseFloor): boolean =>
    typeof row.judge === 'string' && [row.churn, row.shift].every(Number.isFinite) && Array.isArray(row.probe_shifts)
  const rows = readLog(noisePath(runsDir), isFloor)
  const inOrder = [...rows, ...rows.filter((row) => row.source === source)]
  return [...new Map(inOrder.map((row) => [row.grader_sha256 ?? row.judge, row])).values()]
}

/** Stores a noise floor, and gives the file's path. */
export function addNoiseFloor(runsDir: string, floor: NoiseFloor): string {
  appendToLog(noisePath(runsDir), floor)
  return noisePath(runsDir)
}
