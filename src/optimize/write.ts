// The one place where `optimize` touches a file of the user's.
import { isUtf8 } from 'node:buffer'
import { chmodSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { hashFile } from '../plugin/sources.js'
import { codeOf, readIfThere, writeAtomic } from '../store/files.js'
import type { RunReader } from '../store/open-run.js'
import { markedEncoding } from '../text/decode.js'
import { encodeText } from '../text/encode.js'
import { oneLine } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import { callsOf, replaceLiteral } from './literal.js'
import { pathIn, type Target } from './targets.js'

const changedMeanwhile = (path: string): UserError =>
  new UserError(`${placeOf(path)} has changed since the search began. Apply the diff by hand, or search again.`)

/** The code that a run's cases ran, by real path, with its hashes then. */
function codeOfRun(run: RunReader): Map<string, string> {
  const code = run
    .sources()
    .flatMap(({ as, path, sha256 }): [string, string][] => (as === 'code' ? [[path, sha256]] : []))
  for (const [record] of run.cases()) code.push(...Object.entries(record?.sources ?? {}))
  return new Map(code.map(([path, sha256]) => [pathIn(run, path), sha256]))
}

/** Adds the rewrite of one marked text to `edits`, which may hold an edit of the same file already. */
function editLiteral(
  edits: Map<string, Buffer>,
  code: Map<string, string>,
  { name, text }: Target,
  after: string,
): void {
  const call = `optimizable("${oneLine(name)}", …)`
  const found = [...code.keys()].flatMap((path) => {
    const bytes = edits.get(path) ?? readIfThere(path) ?? Buffer.alloc(0)
    return callsOf(bytes.toString(), name).map((at) => ({ path, bytes, at }))
  })
  const suspects = found.length > 0 ? found.map(({ path }) => path) : [...code.keys()]
  const changed = suspects.find((path) => hashFile(path) !== code.get(path))
  if (changed) throw changedMeanwhile(changed)
  const [only] = found
  if (!only || found.length > 1) {
    const where = only
      ? `${found.length} places (${[...new Set(suspects)].map((path) => placeOf(path)).join(', ')})`
      : 'no place'
    throw new UserError(`${call} stands in ${where} in the code that the cases ran. Apply the diff by hand.`)
  }
  const source = only.bytes.toString()
  const place = placeOf(only.path, source.slice(0, only.at).split('\n').length)
  if (!isUtf8(only.bytes)) throw new UserError(`${place}: the file is not UTF-8. Apply the diff by hand.`)
  const rewritten = replaceLiteral(source, only.at, text, after)
  if (rewritten === undefined)
    throw new UserError(`${place}: the text of ${call} is not one plain string literal. Apply the diff by hand.`)
  edits.set(only.path, Buffer.from(rewritten))
}

/** The new content is made in the search's own folder, so that a kill leaves no stray file among the user's. */
function replaceFile(path: string, bytes: Buffer, scratch: string): void {
  const { mode } = statSync(path)
  const write = (temporary: string): void => {
    writeFileSync(temporary, bytes)
    chmodSync(temporary, mode)
  }
  const staged = join(scratch, 'rewrite.tmp')
  try {
    write(staged)
    renameSync(staged, path)
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error
    writeAtomic(path, write)
  } finally {
    rmSync(staged, { force: true })
  }
}

/** Puts `texts` in place of the targets, and gives the files written. If one must be refused, it writes none. */
export function writeTargets(
  targets: readonly Target[],
  texts: readonly string[],
  baseline: RunReader,
  scratch: string,
): string[] {
  const edits = new Map<string, Buffer>()
  const code = codeOfRun(baseline)
  for (const [at, target] of targets.entries()) {
    const text = texts[at] ?? target.text
    if (target.path !== null && hashFile(target.path) !== target.sha256) throw changedMeanwhile(target.path)
    if (text === target.text) continue
    if (target.path === null) editLiteral(edits, code, target, text)
    else {
      // A file without a BOM becomes UTF-8, which has every character that a rewrite may hold.
      const marked = markedEncoding(readFileSync(target.path))
      edits.set(target.path, encodeText(marked ? `\ufeff${text}` : text, marked ?? 'utf-8'))
    }
  }
  for (const [path, bytes] of edits) replaceFile(path, bytes, scratch)
  return [...edits.keys()]
}
