// The inputs of `runrecord run`, read and checked.

import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import { type DatasetCase, toCase } from '../dataset/case.js'
import type { UsedFiles } from '../dataset/files.js'
import { readRows } from '../dataset/rows.js'
import { fieldsOf } from '../dataset/schema.js'
import { errorAt, type RawRow } from '../dataset/source.js'
import { validateRow } from '../dataset/validate.js'
import { didYouMean } from '../errors/user-error.js'
import { hashValue, sha256 } from '../json/hash.js'
import { isFolder } from '../paths/look.js'
import { fromRoot } from '../paths/paths.js'
import { isSafeName } from '../store/folders.js'
import { oneLine } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import type { SuiteSpec } from './suite-spec.js'

/** One input, with its defaults filled in. */
export interface Input extends Pick<DatasetCase, 'id' | 'goal' | 'expected' | 'tags' | 'annotations'> {
  args: Record<string, unknown>
  /** The export to call in place of the suite's. */
  node: string | null
  /** From the working folder of the command. */
  working_dir: string | null
}

/** The inputs of a suite. `places` has the file and line of each. */
export interface Inputs {
  list: Input[]
  places: string[]
  version: string
  used: UsedFiles
}

const schema = z.object({
  id: z.unknown().optional(),
  goal: z.string().nullish(),
  args: z.record(z.string(), z.unknown(), 'expected `name: value` pairs, such as {"city": "Oslo"}.').nullish(),
  node: z.string().nullish(),
  working_dir: z.string().nullish(),
  expected: z.unknown().optional(),
  tags: z.unknown().optional(),
  annotations: z.unknown().optional(),
})
const KEYS = Object.keys(schema.shape)
/** Keys that are for people. Any other unknown key is likely meant for the agent, which would not get it. */
const REMARK = /^(?:_|(?:note|remark|comment|description)s?$)/i
const fields = fieldsOf(schema)

/** It is tried from the folder of the inputs file, then from the working folder. */
function findWorkingDir(given: string, raw: RawRow): string {
  const tried = [...new Set([resolve(dirname(raw.file), given), resolve(given)])]
  const found = tried.find(isFolder)
  if (found) return fromRoot(process.cwd(), found) || '.'
  const places = tried.map((path) => oneLine(placeOf(path), 260)).join(' or ')
  throw errorAt(raw.file, raw.lineOf(['working_dir']), `working_dir: there is no folder at ${places}. Check the path.`)
}

function toInput(raw: RawRow, goalNeeded: boolean): { input: Input; isNamed: boolean } {
  const refuse = (key: string, problem: string) => errorAt(raw.file, raw.lineOf([key]), problem)
  const stray = Object.keys(raw.value).find((key) => !KEYS.includes(key) && !REMARK.test(key))
  if (stray !== undefined) {
    const hint = didYouMean(stray, KEYS) || ` The keys are ${KEYS.join(', ')}. What the agent is given goes in args.`
    throw refuse(stray, `an input has no key "${oneLine(stray)}".${hint}`)
  }
  const { accepted, output } = validateRow(raw, schema, fields)
  const name = raw.name !== undefined && isSafeName(raw.name) ? raw.name : undefined
  const known = Object.fromEntries(Object.entries(accepted).filter(([key]) => KEYS.includes(key)))
  const { id, goal, expected, tags, annotations } = toCase({ ...raw, name }, known, known).datasetCase
  if (!isSafeName(id)) {
    throw refuse('id', `id: "${oneLine(id)}" cannot name a folder. Use up to 128 letters, digits, ".", "_" and "-".`)
  }
  if (goalNeeded && !goal?.trim()) throw refuse('goal', 'goal: missing. Add one, or grade with --graders <module>.')
  const folder = output.working_dir?.trim()
  const input = {
    id,
    goal: goal?.trim() ? goal : null,
    // The schema's output is a copy that has lost any key named `__proto__`.
    args: (accepted.args ?? {}) as Input['args'],
    node: output.node?.trim() || null,
    working_dir: folder ? findWorkingDir(folder, raw) : null,
    expected,
    tags,
    annotations,
  }
  return { input, isNamed: name !== undefined || String(accepted.id ?? '').trim() !== '' }
}

const versionOf = (list: readonly Input[]): string => sha256(list.map(hashValue).sort().join(''))

/** The inputs in a file, folder or glob. The first that is wrong throws a `UserError` with its file and line. */
export function readInputs(pattern: string, { goalNeeded }: { goalNeeded: boolean }): Inputs {
  const used: UsedFiles = { files: [], dirs: [] }
  const places = new Map<string, string>()
  const repeats = new Map<string, number>()
  const list = readRows(pattern, { keys: KEYS, used }).map((raw) => {
    const { input, isNamed } = toInput(raw, goalNeeded)
    // A generated id is a hash of the content, which an input that is repeated on purpose shares.
    const nth = (repeats.get(input.id) ?? 0) + 1
    repeats.set(input.id, nth)
    if (!isNamed && nth > 1) input.id += `-${nth}`
    const first = places.get(input.id)
    if (first) {
      const problem = `duplicate id "${input.id}", first used at ${first}. Give each input an id of its own.`
      throw errorAt(raw.file, raw.lineOf(['id']), problem)
    }
    places.set(input.id, placeOf(raw.file, raw.line))
    return input
  })
  return { list, places: [...places.values()], version: versionOf(list), used }
}

/** The one input that `--goal` stands for. */
function inputsOfGoal(goal: string): Inputs {
  const blank = { args: {}, node: null, working_dir: null, expected: null, tags: [], annotations: null }
  const list = [{ id: sha256(goal).slice(0, 12), goal, ...blank }]
  return { list, places: ['--goal'], version: versionOf(list), used: { files: [], dirs: [] } }
}

/** A suite's inputs as they are now. */
export function inputsOf({ source, graders }: SuiteSpec): Inputs {
  return 'goal' in source ? inputsOfGoal(source.goal) : readInputs(source.inputs, { goalNeeded: graders === null })
}
