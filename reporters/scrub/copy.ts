// One pass over a run directory. Nothing is copied as it is: each file is scrubbed and written anew, or left out.

import { type Dirent, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import type { z } from 'zod'
import { orUndefined } from '../../src/errors/or-undefined.js'
import { catchUserError, UserError } from '../../src/errors/user-error.js'
import { isObject } from '../../src/json/raw.js'
import type { RunRecord } from '../../src/record/schema.js'
import { attemptFolder } from '../../src/store/folders.js'
import { holdsAgentFiles, holdsRecord, IN_ATTEMPT, IN_RUN, isUnfinished } from '../../src/store/layout.js'
import { rowsOf } from '../../src/store/lines.js'
import { readRecord, writeRecord } from '../../src/store/record-file.js'
import { type Item, itemSchema, sourceSchema } from '../../src/store/schema.js'
import { entriesOf, walkCases } from '../../src/store/walk.js'
import { appendRows } from '../../src/store/write.js'
import { DOCUMENTS, type Document, PAIRWISE } from './documents.js'
import { gunzipped, MOST_BYTES, scrubBytes, scrubPath, scrubReplies } from './files.js'
import type { Scrubber } from './scrubber.js'
import { scrubRecord, scrubValue } from './values.js'

const DAMAGED = 'damaged or unfinished files'
const LINKS = 'links and special files'

/** Writes the scrubbed copy of a run, or of a re-score in it, under `out`. Paths named `to` are from there. */
export class RunCopy {
  readonly #out: string
  readonly #scrubber: Scrubber
  /** The copies whose originals have a report. It embeds compressed records, so it has to be made again. */
  readonly reports: string[] = []

  constructor(out: string, scrubber: Scrubber) {
    this.#out = out
    this.#scrubber = scrubber
  }

  run(from: string, to = ''): void {
    for (const entry of entriesOf(from)) {
      const { name } = entry
      const [source, target] = [join(from, name), join(to, name)]
      const document = DOCUMENTS.get(name)
      if (isUnfinished(name)) this.#scrubber.leaveOut(DAMAGED, this.#named(to, name))
      // What a journal holds is copied as its attempts' records.
      else if (name === IN_RUN.journals) continue
      else if (name === IN_RUN.experiments) this.#scrubber.leaveOut('the runs of experiments', this.#named(to, name))
      else if (entry.isDirectory() && name === IN_RUN.cases) this.#cases(from, to)
      else if (entry.isDirectory() && name === IN_RUN.rescores) this.#rescores(source, target)
      else if (entry.isDirectory() && name === IN_RUN.pairwise) this.#pairwise(source, target)
      else if (!entry.isFile()) this.#entry(entry, from, to)
      else if (document) this.#document(source, target, document)
      else if (name === IN_RUN.items) this.#rows(source, target, itemSchema)
      else if (name === IN_RUN.sources) this.#rows(source, target, sourceSchema)
      else if (name === IN_RUN.report) this.reports.push(join(this.#out, to))
      else if (name.endsWith('.html')) this.#scrubber.leaveOut('other reports', this.#named(to, name))
      else this.#entry(entry, from, to)
    }
  }

  #named(folder: string, name: string): string {
    return join(folder, scrubPath(name, this.#scrubber))
  }

  #write(to: string, data: string | Buffer): void {
    mkdirSync(dirname(join(this.#out, to)), { recursive: true })
    writeFileSync(join(this.#out, to), data, { flag: 'wx' })
  }

  #entry(entry: Dirent, folder: string, into: string): void {
    const [from, to] = [join(folder, entry.name), this.#named(into, entry.name)]
    if (entry.isDirectory()) for (const inner of entriesOf(from)) this.#entry(inner, from, to)
    else if (!entry.isFile()) this.#scrubber.leaveOut(LINKS, to)
    else if (statSync(from).size > MOST_BYTES) this.#scrubber.leaveOut('files over 256 MB', to)
    else {
      const clean = scrubBytes(readFileSync(from), this.#scrubber)
      if (clean) this.#write(to, clean)
      else this.#scrubber.leaveOut('binary files', to)
    }
  }

  #rescores(from: string, to: string): void {
    for (const entry of entriesOf(from)) {
      if (entry.isDirectory()) this.run(join(from, entry.name), this.#named(to, entry.name))
      else this.#entry(entry, from, to)
    }
  }

  #pairwise(from: string, to: string): void {
    for (const entry of entriesOf(from)) {
      const stem = basename(entry.name, '.json')
      if (entry.isFile() && stem !== entry.name)
        this.#document(join(from, entry.name), `${this.#named(to, stem)}.json`, PAIRWISE)
      else this.#entry(entry, from, to)
    }
  }

  #document(from: string, to: string, { schema, parse, print }: Document): void {
    const text = readFileSync(from, 'utf8')
    const value = orUndefined(() => parse(text, dirname(from)))
    if (isObject(value)) this.#write(to, print(scrubValue(value, schema, this.#scrubber)))
    else this.#scrubber.leaveOut(DAMAGED, to)
  }

  #rows(from: string, to: string, schema: z.ZodType): void {
    this.#write(to, '')
    const onDamage = (): void => this.#scrubber.leaveOut('damaged lines', to)
    for (const row of rowsOf<Partial<Item>>(from, () => true, onDamage)) {
      // An item's folder follows from its case id, and is made again from the new one.
      const clean: Partial<Item> = scrubValue('record' in row ? { ...row, record: '' } : row, schema, this.#scrubber)
      const { item_id, trial = 1, attempt = 1 } = clean
      if (typeof item_id === 'string') clean.record = attemptFolder({ case_id: item_id, trial, attempt })
      appendRows(join(this.#out, to), [clean])
    }
  }

  #cases(from: string, to: string): void {
    for (const folders of walkCases(from)) for (const folder of folders) this.#attempt(folder, to)
  }

  #read(folder: string, entries: Dirent[]): RunRecord | undefined {
    const isLinked = entries.some((entry) => holdsRecord(entry.name) && !entry.isFile())
    return isLinked ? undefined : catchUserError(() => readRecord(folder))
  }

  /** A journal, or a compressed record, becomes a plain record in the folder of its new case id. */
  #attempt(from: string, run: string): void {
    const entries = entriesOf(from)
    const record = this.#read(from, entries)
    // The folder's name is made from a case id that could not be checked, so it is not shown.
    if (!record) {
      this.#scrubber.leaveOut('attempts whose record is damaged or a link')
      return
    }
    const clean = scrubRecord(record, this.#scrubber)
    const to = join(run, attemptFolder(clean))
    if (existsSync(join(this.#out, to, IN_ATTEMPT.record)))
      throw new UserError(`Two attempts would both be stored in ${to}. Scrub the original run, not a scrubbed copy.`)
    writeRecord(join(this.#out, to), clean)

    for (const entry of entries) {
      const { name } = entry
      const isWritten = holdsRecord(name) || (name === IN_ATTEMPT.error && record.error)
      if (isWritten || (entry.isDirectory() && !holdsAgentFiles(name))) continue
      if (isUnfinished(name)) this.#scrubber.leaveOut(DAMAGED, this.#named(to, name))
      else if (entry.isFile() && basename(name, '.gz') === IN_ATTEMPT.replies)
        this.#replies(join(from, name), join(to, name))
      else this.#entry(entry, from, to)
    }
  }

  #replies(from: string, to: string): void {
    const isPacked = from.endsWith('.gz')
    const bytes = isPacked ? gunzipped(readFileSync(from)) : readFileSync(from)
    const clean = bytes && scrubReplies(bytes, this.#scrubber, to)
    if (clean) this.#write(to, isPacked ? gzipSync(clean) : clean)
    else this.#scrubber.leaveOut(DAMAGED, to)
  }
}
