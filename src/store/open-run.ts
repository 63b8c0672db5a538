import { statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { catchUserError, isUserError, UserError } from '../errors/user-error.js'
import { GAP_WARNING } from '../record/gaps.js'
import type { RunRecord } from '../record/schema.js'
import { printable } from '../text/format.js'
import { damaged, parseStored, readIfThere } from './files.js'
import { caseFolder } from './folders.js'
import { ItemCensus } from './item-census.js'
import { finalAttempts, itemsOf } from './items.js'
import { IN_RUN } from './layout.js'
import { rowsOf } from './lines.js'
import { readRecord } from './record-file.js'
import type { Item, RunConfig, RunResult, SourceFile } from './schema.js'
import { validationError } from './shape.js'
import { TEST_GRADER } from './verdicts.js'
import { attemptFoldersOf, walkCases } from './walk.js'
import { isAlive } from './writer-process.js'

/** A run directory, opened for reading. */
export interface StoredRun {
  id: string
  dir: string
  config: RunConfig
  /** A run that did not finish is `incomplete`, whatever its cases did. */
  status: 'complete' | 'incomplete' | 'running'
  /** The run's totals; null while it runs, and if its process was killed. */
  result: RunResult | null
  /** The record of every attempt, case by case. There are none once `prune` has dropped them. */
  records(): AsyncIterable<RunRecord>
  /** Every verdict. The items of one case are adjacent. */
  items(): AsyncIterable<Item>
  /** The records of one case's attempts, in order. */
  recordsOf(caseId: string): Promise<RunRecord[]>
}

/** How to open a run. */
export interface OpenOptions {
  /** Told once of each damaged record or item, which is then passed over. By default a warning is printed. */
  onDamage?: (error: Error) => void
}

/** What is done about damage unless `onDamage` is given. */
export const warnOfDamage = (error: Error): void => console.warn(`runrecord: ${printable(error.message)}`)

/** A finished run, apart from its cases. */
export interface RunHead {
  config: RunConfig
  result: RunResult
}

/** What this package's own code may know of a run already, which spares the reader that work. */
interface ReaderOptions extends OpenOptions {
  head?: RunHead
  trustsItems?: boolean
}

/** Older results had only the words for what stopped a run, and for which warnings are gaps. */
function withKinds(result: RunResult | undefined): RunResult | null {
  if (!result) return null
  const gaps = result.warnings.filter((warning) => warning.startsWith(GAP_WARNING))
  if (gaps.length > 0) result.gap_warnings ??= gaps
  for (const problem of result.problems) {
    if (problem.startsWith('The run was interrupted')) result.stopped ??= { by: 'interrupt', problem }
    if (problem.startsWith('The budget ran out')) result.stopped ??= { by: 'budget', problem }
  }
  return result
}

/** One of a run's JSON files, without the `per_case` of its result; undefined if it is not there. */
function readChecked<Shape>(dir: string, kind: 'config' | 'result'): Shape | undefined {
  const path = join(dir, IN_RUN[kind])
  const bytes = readIfThere(path)
  if (!bytes) return undefined
  const { per_case, ...value } = parseStored<{ per_case?: unknown }>(bytes, path)
  const why = validationError(kind, value)
  if (why) throw damaged(path, why)
  return value as Shape
}

/** The same reader as `StoredRun`, with synchronous twins for this package's own loops. */
export class RunReader implements StoredRun {
  readonly id: string
  readonly dir: string
  readonly config: RunConfig
  readonly status: StoredRun['status']
  readonly result: RunResult | null = null
  /** The damage that reading has met so far. */
  readonly damage = new Set<string>()
  readonly #onDamage: (error: Error) => void
  readonly #trustsItems: boolean
  #damagedRows = 0

  constructor(dir: string, { onDamage = warnOfDamage, head, trustsItems = false }: ReaderOptions = {}) {
    this.dir = resolve(dir)
    this.#onDamage = (error) => {
      if (this.damage.has(error.message)) return
      this.damage.add(error.message)
      onDamage(error)
    }
    this.#trustsItems = trustsItems
    const config = head?.config ?? readChecked<RunConfig>(this.dir, 'config')
    if (!config) throw new UserError(`${dir} is not a run: it has no config.json. \`runrecord list\` shows the runs.`)
    this.config = config
    this.id = this.config.run_id
    // Asked first: a writer that ends between the two looks has left its result.
    const alive = !head && isAlive(this.config.process)
    try {
      this.result = head?.result ?? withKinds(readChecked<RunResult>(this.dir, 'result'))
    } catch (error) {
      // Without its result a run reads as a killed one. One of a newer version must not be taken for that.
      if (!isUserError(error) || error.code !== 'damaged') throw error
      this.#onDamage(error)
    }
    this.status = this.result?.status ?? (alive ? 'running' : 'incomplete')
  }

  #read(folders: string[]): RunRecord[] {
    const options = { running: this.status === 'running', onDamage: this.#onDamage }
    const report = (error: Error): undefined => void this.#onDamage(error)
    return folders.flatMap((folder) => catchUserError(() => readRecord(folder, options), report) ?? [])
  }

  #rows<Row>(kind: 'item' | 'source'): Generator<Row> {
    return rowsOf<Row>(
      join(this.dir, IN_RUN[`${kind}s`]),
      (row) => !validationError(kind, row),
      (error) => {
        this.#damagedRows++
        this.#onDamage(error)
      },
    )
  }

  /** For each case, the records of its attempts. */
  *cases(): Generator<RunRecord[]> {
    for (const folders of walkCases(this.dir)) {
      const attempts = this.#read(folders)
      if (attempts.length > 0) yield attempts
    }
  }

  /** The records of one case's attempts. */
  attemptsOf(caseId: string): RunRecord[] {
    return this.#read(attemptFoldersOf(join(this.dir, caseFolder(caseId))))
  }

  /** Every verdict. A run that was killed has the rest read off its records. */
  *allItems(): Generator<Item> {
    if (!this.result) return yield* this.#recoveredItems()
    if (this.#trustsItems) return yield* rowsOf<Item>(join(this.dir, IN_RUN.items), () => true, this.#onDamage)
    const [census, before] = [new ItemCensus(), this.#damagedRows]
    for (const item of this.#rows<Item>('item')) {
      census.add(item)
      yield item
    }
    const [path, why] = [join(this.dir, IN_RUN.items), census.against(this.result)]
    // A damaged line has been told of, and explains the rest.
    if (why && this.#damagedRows === before) this.#onDamage(damaged(path, why))
  }

  /** Whether `items.jsonl` has the size that the result states. If not, only `allItems` can tell what is wrong. */
  hasItemsAsWritten(): boolean {
    const size = statSync(join(this.dir, IN_RUN.items), { throwIfNoEntry: false })?.size
    return size !== undefined && size === this.result?.items_bytes
  }

  *#recoveredItems(): Generator<Item> {
    const code = new Map<string, string | null>()
    for (const item of this.#rows<Item>('item'))
      if (item.grader === TEST_GRADER) code.set(item.item_id, item.code_sha256)
    for (const attempts of this.cases()) {
      const id = attempts[0]?.case_id ?? ''
      for (const record of finalAttempts(attempts).filter((one) => one.status !== 'running')) {
        yield* itemsOf({ ...record, sources: {} }, code.get(id) ?? null)
      }
      code.delete(id)
    }
    // What is left are cases whose records were pruned or are damaged.
    if (code.size > 0) for (const item of this.#rows<Item>('item')) if (code.has(item.item_id)) yield item
  }

  /** The files that the run's eval files used. */
  sources(): SourceFile[] {
    return [...this.#rows<SourceFile>('source')]
  }

  async *records(): AsyncIterable<RunRecord> {
    for (const attempts of this.cases()) yield* attempts
  }

  async *items(): AsyncIterable<Item> {
    yield* this.allItems()
  }

  async recordsOf(caseId: string): Promise<RunRecord[]> {
    return this.attemptsOf(caseId)
  }
}

/** Opens a run directory. It reads finished, running, killed, compressed and pruned runs alike. */
export async function openRun(dir: string, options?: OpenOptions): Promise<StoredRun> {
  return new RunReader(dir, options)
}

/** Each file once. One that `prompt()` or `dataset()` read is also listed as plainly read, which says less. */
export function sourcesByPath(sources: readonly SourceFile[]): Map<string, SourceFile> {
  const readFirst = sources.toSorted((a, b) => Number(b.as === 'read') - Number(a.as === 'read'))
  return new Map(readFirst.map((source) => [source.path, source]))
}
