// Reads all the traces in some files and folders, as `runrecord import` does.
import { statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import fastGlob from 'fast-glob'
import { UserError } from '../errors/user-error.js'
import type { PriceOverrides } from '../prices/price.js'
import { placeOf } from '../text/read-file.js'
import { UnknownFormatError } from './files/unknown.js'
import { joinConversations, type Trace } from './join.js'
import { readTraceFile, selectTrace } from './read.js'

/** What Claude Code, Inspect and `runrecord extract` keep beside traces. */
const BESIDE_TRACES = [
  '**/node_modules/**',
  '**/tool-results/**',
  '**/workflows/{wf_*.json,wf_*/journal.jsonl}',
  '**/{*.meta,*.eval,sessions-index,logs,eval-set}.json',
]

/** The files that some paths name. A folder stands for the JSON and `.eval` files below it. */
export function traceFilesAt(paths: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path
    const options = {
      cwd: path,
      ignore: BESIDE_TRACES,
      caseSensitiveMatch: false,
      followSymbolicLinks: false,
      onlyFiles: false,
    }
    const found = fastGlob
      .sync('**/*.{json,jsonl,jsonl.zst,ndjson,eval}', options)
      .sort()
      .map((file) => join(path, file))
    const real = found.filter((file) => !statSync(file, { throwIfNoEntry: false })?.isDirectory())
    if (real.length === 0) throw new UserError(`${placeOf(path)} holds no .json, .jsonl, .ndjson or .eval file.`)
    return real
  })
  return [...new Set(files)]
}

/** How to read many files. */
export interface ReadFilesOptions {
  /** Only the trace of each file that has this id, or a unique prefix of it. */
  traceId?: string
  prices?: PriceOverrides
  /** Is told of a file in no known format, which is otherwise an error. */
  onUnknown?(file: string, error: UserError): void
  /** Is told how many files have been read. */
  onProgress?(done: number): void
}

/** The conversations in some files. A file that is part of another's trace, as a sub-agent's is, counts only there. */
export async function readTraceFiles(files: readonly string[], options: ReadFilesOptions = {}): Promise<Trace[]> {
  const traces: Trace[] = []
  const parts = new Set<string>()
  for (const [at, file] of files.entries()) {
    try {
      if (options.traceId !== undefined) traces.push(await selectTrace(file, options.traceId, options.prices))
      else if (!parts.has(resolve(file))) {
        const read = await readTraceFile(file, options.prices)
        for (const trace of read.traces) traces.push(trace)
        for (const path of read.related) parts.add(path)
      }
    } catch (error) {
      if (!(error instanceof UnknownFormatError) || !options.onUnknown) throw error
      options.onUnknown(file, error)
    }
    options.onProgress?.(at + 1)
  }
  return joinConversations(traces.filter(({ file }) => !parts.has(resolve(file))))
}
