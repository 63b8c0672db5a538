import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { currentFile, noteDataset, projectRoot } from '../attempt/eval-file.js'
import { UserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import { isObject } from '../json/raw.js'
import type { Judge } from '../judge/types.js'
import { checkOptions, shown } from '../options/check.js'
import { anyOf } from '../options/rules.js'
import type { ToolPolicies } from '../plan/tool-policies.js'
import { TOOL_POLICIES } from '../plan/tool-policies.js'
import { oneLine } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import { type DatasetCase, toCase } from './case.js'
import type { UsedFiles } from './files.js'
import { arrayRows, readRows } from './rows.js'
import { fieldsOf, type RowSchema } from './schema.js'
import { errorAt, type RawRow } from './source.js'
import { validateRow } from './validate.js'

export type { DatasetCase, RowSchema }

/** Cases from files or an array, for `test.cases`. */
export interface Dataset<Row = Record<string, unknown>> {
  /** SHA-256 of the cases' content, whatever their order, encoding or layout. */
  version: string
  /** The absolute paths that were read. */
  files: string[]
  cases: DatasetCase<Row>[]
  /** What applies to each of its cases, unless `test.cases` says otherwise. */
  options: Omit<DatasetOptions<Row>, 'schema'>
}

/** The options of `dataset()`. */
export interface DatasetOptions<Row> {
  /** Checks and types each row. A CSV cell stays text unless this wants a number, boolean, array or object. */
  schema?: RowSchema<Row>
  /** These are as on a test, for every row. */
  trials?: number
  minTrialPassRate?: number
  stopEarly?: boolean
  judges?: readonly (Judge | string)[]
  tools?: ToolPolicies
}

// `test.cases` checks the values, as it does a test's.
const RULES = { ...anyOf('schema', 'trials', 'minTrialPassRate', 'stopEarly', 'judges'), tools: TOOL_POLICIES }

type WithSchema<Row> = DatasetOptions<Row> & { schema: RowSchema<Row> }
/** A list of texts is a list of inputs. */
type RowOf<Given> = Given extends string ? { input: Given } : Given

/**
 * Loads cases from a JSON, JSONL, YAML, CSV or TSV file, a folder or a glob. A relative path is tried from the eval
 * file's folder, then from the project's root. A bad row, a duplicate id or an empty dataset throws.
 */
export function dataset<Row = Record<string, unknown>>(
  pathOrGlob: string | URL,
  options?: DatasetOptions<Row>,
): Dataset<Row>
/** Makes cases of the rows of an array, which are checked as a file's are. */
export function dataset<Row>(rows: readonly unknown[], options: WithSchema<Row>): Dataset<Row>
/** Makes cases of the rows of an array, and takes their type from it. */
export function dataset<Given extends object | string>(
  rows: readonly Given[],
  options?: Omit<DatasetOptions<Given>, 'schema'>,
): Dataset<RowOf<Given>>
/** Makes cases of rows that are still being loaded. `test.cases` and `test.batch` take the promise as it is. */
export function dataset<Row>(rows: PromiseLike<readonly unknown[]>, options: WithSchema<Row>): Promise<Dataset<Row>>
/** Makes cases of rows that are still being loaded, and takes their type from the promise. */
export function dataset<Given extends object | string>(
  rows: PromiseLike<readonly Given[]>,
  options?: Omit<DatasetOptions<Given>, 'schema'>,
): Promise<Dataset<RowOf<Given>>>
/** The first form again, since `Parameters<typeof dataset>` reads the last. */
export function dataset<Row = Record<string, unknown>>(
  pathOrGlob: string | URL,
  options?: DatasetOptions<Row>,
): Dataset<Row>
export function dataset<Row>(source: unknown, given: DatasetOptions<Row> = {}): Dataset<Row> | Promise<Dataset<Row>> {
  checkOptions('dataset()', given, RULES)
  const { schema, ...options } = given
  const fields = schema === undefined ? new Map() : fieldsOf(schema)

  function fromRows(rows: RawRow[], files: string[]): Dataset<Row> {
    const cases = new Map<string, DatasetCase<Row>>()
    const contents = rows.map((raw) => {
      const { accepted, output } = schema
        ? validateRow(raw, schema, fields)
        : { accepted: raw.value, output: raw.value as Row }
      const { datasetCase, content } = toCase(raw, accepted, output)
      const twin = cases.get(datasetCase.id)
      if (twin) {
        const problem = `duplicate id "${oneLine(twin.id)}", first used at ${placeOf(twin.file, twin.line)}.`
        throw errorAt(raw.file, raw.line, `${problem} Give each case an id of its own, or remove the repeat.`)
      }
      cases.set(datasetCase.id, datasetCase)
      return content
    })
    return { version: sha256(contents.sort().join('')), files, cases: [...cases.values()], options }
  }

  if (Array.isArray(source)) return fromRows(arrayRows(source), [])
  if (isObject(source) && typeof source.then === 'function') {
    return Promise.resolve<unknown>(source).then((rows) => {
      if (Array.isArray(rows)) return fromRows(arrayRows(rows), [])
      throw new UserError(`dataset(): the promise must give an array of rows, not ${shown(rows)}.`)
    })
  }
  const caller = currentFile()
  const bases = caller ? [dirname(caller), projectRoot()] : [projectRoot()]
  const used: UsedFiles = { files: [], dirs: [] }
  try {
    const rows = readRows(toPattern(source), { bases, keys: [...fields.keys()], used })
    return fromRows(rows, used.files)
  } finally {
    noteDataset({ files: used.files, dirs: [...new Set(used.dirs)] })
  }
}

function toPattern(given: unknown): string {
  const text = given instanceof URL ? given.href : given
  if (typeof text !== 'string' || text === '' || /^(?!file:)[a-z]{2,}:\/\//i.test(text)) {
    throw new UserError(
      `dataset() takes a local path, glob or file: URL, an array of rows or a promise of one, not ${shown(text)}.`,
    )
  }
  return text.startsWith('file:') ? fileURLToPath(text) : text
}
