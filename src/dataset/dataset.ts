import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { currentFile, noteDataset, projectRoot } from '../attempt/eval-file.js'
import { UserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import type { Judge } from '../judge/types.js'
import { checkOptions } from '../options/check.js'
import { ANYTHING, type Rules } from '../options/rules.js'
import { oneLine } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import { type DatasetCase, toCase } from './case.js'
import type { UsedFiles } from './files.js'
import { readRows } from './rows.js'
import { fieldsOf, type RowSchema } from './schema.js'
import { errorAt } from './source.js'
import { validateRow } from './validate.js'

export type { DatasetCase, RowSchema }

/** Cases loaded from files, for `test.cases`. */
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
  /** These three are as on a test, for every row. */
  trials?: number
  minTrialPassRate?: number
  judges?: readonly (Judge | string)[]
}

// `test.cases` checks the values, as it does a test's.
const RULES: Rules = { schema: ANYTHING, trials: ANYTHING, minTrialPassRate: ANYTHING, judges: ANYTHING }

/**
 * Loads cases from a JSON, JSONL, YAML, CSV or TSV file, a folder or a glob. A relative path is tried from the eval
 * file's folder, then from the project's root. A bad row, a duplicate id or an empty dataset throws.
 */
export function dataset<Row = Record<string, unknown>>(
  pathOrGlob: string | URL,
  { schema, ...options }: DatasetOptions<Row> = {},
): Dataset<Row> {
  checkOptions('dataset()', options, RULES)
  const caller = currentFile()
  const bases = caller ? [dirname(caller), projectRoot()] : [projectRoot()]
  const fields = schema === undefined ? new Map() : fieldsOf(schema)
  const used: UsedFiles = { files: [], dirs: [] }
  try {
    const cases = new Map<string, DatasetCase<Row>>()
    const contents = readRows(toPattern(pathOrGlob), { bases, keys: [...fields.keys()], used }).map((raw) => {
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
    return { version: sha256(contents.sort().join('')), files: used.files, cases: [...cases.values()], options }
  } finally {
    noteDataset({ files: used.files, dirs: [...new Set(used.dirs)] })
  }
}

function toPattern(given: string | URL): string {
  const text = given instanceof URL ? given.href : given
  if (typeof text !== 'string' || text === '' || /^(?!file:)[a-z]{2,}:\/\//i.test(text)) {
    throw new UserError(`dataset() takes a local path, glob or file: URL, but got "${oneLine(String(text))}".`)
  }
  return text.startsWith('file:') ? fileURLToPath(text) : text
}
