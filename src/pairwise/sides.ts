// The two things that `runrecord judge` compares, reduced to what its judge is shown.

import { statSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { isObject, tryParse } from '../json/raw.js'
import { conversationOf, inputOf } from '../judge/sections.js'
import { isFile } from '../paths/look.js'
import { answerOf } from '../record/answer.js'
import { blankRecord } from '../record/blank.js'
import type { RunRecord } from '../record/schema.js'
import { itemsByCase } from '../store/counts.js'
import { findRun } from '../store/find-runs.js'
import { finalAttempts } from '../store/items.js'
import { IN_ATTEMPT } from '../store/layout.js'
import type { RunReader } from '../store/open-run.js'
import { parseRecord } from '../store/record-file.js'
import { asText } from '../text/format.js'
import { placeOf, readTextFile } from '../text/read-file.js'
import { readTrace } from '../traces/read.js'

/** A larger file is read as a trace, which streams. */
const LARGEST_DOCUMENT = 128 * 2 ** 20

/** One trial of one side. It has an `output`, or a `problem` that says why not. */
export interface PairwiseEntry {
  trial: number
  input: string | null
  goal: string | null
  expected: string | null
  output: string | null
  problem: string | null
}

/** A run, or a file as a single case. */
export interface PairwiseSide {
  label: string
  run: RunReader | undefined
  cases: Map<string, PairwiseEntry[]>
}

function entryOf(record: RunRecord): PairwiseEntry {
  const { trial, status, goal, expected, error } = record
  const [earlier, last] = [conversationOf(record), answerOf(record).text]
  // Two conversations can differ in any turn, and in what a simulated user went on to say.
  const output = earlier === null || last === null ? last : `${earlier}\nAgent: ${last}`
  // A judge's outage leaves the agent's answer whole.
  const finished = status === 'passed' || status === 'failed' || error?.name === 'JudgeError'
  const ending = `${status === 'skipped' || status === 'killed' ? 'was ' : ''}${status.replace('_', ' ')}`
  const unfinished = `${status === 'running' ? 'is still running' : ending}${error ? `: ${error.message}` : ''}`
  const problem = !finished ? unfinished : output === null ? 'has no output' : null
  return { trial, input: inputOf(record), goal, expected: expected === null ? null : asText(expected), output, problem }
}

function sideOfRun(run: RunReader): PairwiseSide {
  const cases = new Map<string, PairwiseEntry[]>()
  for (const attempts of run.cases()) cases.set(attempts[0]?.case_id ?? '', finalAttempts(attempts).map(entryOf))
  // Where `prune` has dropped the records, the items still hold the outputs.
  for (const items of itemsByCase(run)) {
    const id = items[0]?.item_id ?? ''
    if (cases.has(id)) continue
    const trials = new Map(items.filter((item) => !item.injection_probe).map((item) => [item.trial, item]))
    const records = [...trials.values()].map(({ trial, status, output_text }) =>
      blankRecord({ trial, status, final_message: output_text }),
    )
    cases.set(id, records.map(entryOf))
  }
  return { label: run.id, run, cases }
}

function recordOfEvalRecord(outputs: unknown[], values: unknown): RunRecord {
  const value = (entry: unknown): unknown => (isObject(entry) ? (entry.value ?? null) : null)
  const output = value(outputs.at(-1))
  const input = Array.isArray(values) ? value(values[0]) : null
  return blankRecord({ status: 'passed', input, final_message: output === null ? null : asText(output) })
}

async function readLoose(path: string, traceId: string | undefined): Promise<RunRecord> {
  const text = statSync(path).size > LARGEST_DOCUMENT ? '' : readTextFile(path, { maxBytes: LARGEST_DOCUMENT })
  const document = tryParse(text)
  if (isObject(document) && Array.isArray(document.evalOutputs))
    return recordOfEvalRecord(document.evalOutputs, document.evalValues)
  if (isObject(document) && 'format_version' in document && 'case_id' in document) return parseRecord(text, path)
  return readTrace(path, { traceId })
}

async function openSide(ref: string, runsDir: string): Promise<PairwiseSide> {
  const [, path = ref, traceId] = (!isFile(ref) && /^(.+)#([^#]+)$/.exec(ref)) || []
  const file = [path, join(path, IN_ATTEMPT.record)].find(isFile)
  if (file === undefined && /\.(?:jsonl?|ndjson)$/.test(path))
    throw new UserError(`${placeOf(resolve(path))} does not exist. Check the path.`)
  if (file === undefined) return sideOfRun(findRun(ref, runsDir, { comparable: true }))
  const record = await readLoose(resolve(file), traceId)
  return { label: ref, run: undefined, cases: new Map([[record.case_id || basename(file), [entryOf(record)]]]) }
}

/** Opens two runs, or two files: records, traces (`<file>#<trace id>` picks one of several) or eval records. */
export async function openSides(refs: [string, string], runsDir: string): Promise<[PairwiseSide, PairwiseSide]> {
  const [a, b] = [await openSide(refs[0], runsDir), await openSide(refs[1], runsDir)]
  if (!a.run !== !b.run) throw new UserError('One side is a run and the other a file. Give two runs, or two files.')
  if (!a.run) {
    const [id = ''] = b.cases.keys()
    return [{ ...a, cases: new Map([[id, [...a.cases.values()].flat()]]) }, b]
  }
  if (![...a.cases.keys()].some((id) => b.cases.has(id)))
    throw new UserError(`The runs ${a.label} and ${b.label} have no case in common, so there is nothing to compare.`)
  return [a, b]
}
