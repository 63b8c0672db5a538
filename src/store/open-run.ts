import { closeSync, existsSync, openSync, readSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { isObject } from '../record/raw-json.js'
import type { RunRecord } from '../record/schema.js'
import { isUserError, UserError } from '../record/user-error.js'
import { damaged, parseStored, readIfThere } from './files.js'
import { caseFolder } from './folders.js'
import { finalAttempts, itemsOf, TEST_GRADER } from './items.js'
import { rowsOf } from './lines.js'
import { readRecord } from './record-file.js'
import type { Item, RunConfig, RunResult, Source } from './schema.js'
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
  /** Told of each damaged record or item, which is then passed over. By default a warning is printed. */
  onDamage?: (error: Error) => void
}

const warn = (error: Error): void => console.warn(`runrecord: ${error.message}`)
const isItem = (row: Record<string, unknown>): boolean =>
  typeof row.item_id === 'string' &&
  typeof row.verdict === 'string' &&
  isObject(row.generator) &&
  Array.isArray(row.tags)

/** Reads only up to `per_case`, the last field, which grows with the run. */
function readResult(path: string): RunResult | null {
  if (!existsSync(path)) return null
  const fd = openSync(path, 'r')
  const head = Buffer.allocUnsafe(1 << 16)
  const end = head.subarray(0, readSync(fd, head)).indexOf(',\n  "per_case": {')
  closeSync(fd)
  const text = end === -1 ? (readIfThere(path) ?? '') : `${head.toString('utf8', 0, end)}}`
  const { per_case, ...result } = parseStored<RunResult & { per_case?: unknown }>(text, path)
  if (!isObject(result.cases)) throw damaged(path, 'it is not a run result')
  return result
}

/** The same reader as `StoredRun`, with synchronous twins for this package's own loops. */
export class Run implements StoredRun {
  readonly id: string
  readonly dir: string
  readonly config: RunConfig
  readonly status: StoredRun['status']
  readonly result: RunResult | null = null
  readonly #onDamage: (error: Error) => void

  constructor(dir: string, { onDamage = warn }: OpenOptions = {}) {
    this.dir = resolve(dir)
    this.#onDamage = onDamage
    const path = join(this.dir, 'config.json')
    const bytes = readIfThere(path)
    if (!bytes) throw new UserError(`${dir} is not a run: it has no config.json. \`runrecord list\` shows the runs.`)
    this.config = parseStored<RunConfig>(bytes, path)
    if (
      typeof this.config.run_id !== 'string' ||
      !isObject(this.config.process) ||
      typeof this.config.started_at !== 'string'
    ) {
      throw damaged(path, "it is not a run's config")
    }
    this.id = this.config.run_id
    // Asked first: a writer that ends between the two looks has left its result.
    const alive = isAlive(this.config.process)
    this.result = this.#guarded(() => readResult(join(this.dir, 'run_result.json'))) ?? null
    this.status = this.result?.status ?? (alive ? 'running' : 'incomplete')
  }

  #guarded<Value>(read: () => Value): Value | undefined {
    try {
      return read()
    } catch (error) {
      if (!isUserError(error) || !error.message.includes(' is damaged (')) throw error
      this.#onDamage(error)
      return undefined
    }
  }

  #read(folders: string[]): RunRecord[] {
    return folders.flatMap(
      (folder) => this.#guarded(() => readRecord(folder, { running: this.status === 'running' })) ?? [],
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
    const written = rowsOf<Item>(join(this.dir, 'items.jsonl'), isItem, this.#onDamage)
    if (this.result) return yield* written
    const code = new Map<string | null, string | null>()
    for (const item of written) if (item.grader === TEST_GRADER) code.set(item.item_id, item.code_sha256)
    for (const attempts of this.cases()) {
      for (const record of finalAttempts(attempts).filter((one) => one.status !== 'running')) {
        yield* itemsOf({ ...record, sources: {} }, code.get(record.case_id) ?? null)
      }
    }
  }

  /** The files that the run's eval files used. */
  sources(): Source[] {
    return [...rowsOf<Source>(join(this.dir, 'sources.jsonl'), (row) => typeof row.path === 'string', this.#onDamage)]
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
  return new Run(dir, options)
}
