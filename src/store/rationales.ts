import { join } from 'node:path'
import { appendToLog, evalDir, readLog } from './eval-files.js'
import { IN_EVAL } from './layout.js'

/** Why a change from one judge to another is accepted. */
export interface Rationale {
  /** The judges as they were named on the command line. */
  from: string
  to: string
  /** Their items' `grader_sha256`. */
  from_sha256: string | null
  to_sha256: string | null
  /** A hash of both judges' modules, which hold the constants that a function's own source does not show. */
  modules_sha256: string | null
  text: string
  recorded_at: string
}

/** The file of rationales, which is meant to be committed. */
export const rationalesPath = (runsDir: string): string => join(evalDir(runsDir), IN_EVAL.rationales)

/** Every rationale, oldest first. */
export function readRationales(runsDir: string): Rationale[] {
  return readLog<Rationale>(rationalesPath(runsDir), (row) =>
    [row.from, row.to, row.text, row.recorded_at].every((field) => typeof field === 'string'),
  )
}

/** Records a rationale. */
export function addRationale(runsDir: string, rationale: Rationale): void {
  appendToLog(rationalesPath(runsDir), rationale)
}
