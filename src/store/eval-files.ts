// The files beside the runs that are meant to be committed: frozen sets, noise floors and rationales.

import { existsSync } from 'node:fs'
import { dirname, join, resolve, sep } from 'node:path'
import { FORMAT_VERSION } from '../record/blank.js'
import { damaged, parseStored, readIfThere } from './files.js'
import { writeText } from './write.js'

/** The project's `eval` folder: the one that holds the runs, or else the one beside the nearest package.json. */
export function evalDir(runsDir: string): string {
  if (resolve(runsDir).endsWith(`${sep}eval${sep}runs`)) return dirname(resolve(runsDir))
  for (let folder = process.cwd(); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, 'package.json'))) return join(folder, 'eval')
  }
  return resolve('eval')
}

/** The rows of a small JSONL file that people edit and merge, so a bad line is refused, never passed over. */
export function readLog<Row>(path: string, looksRight: (row: Row) => boolean): Row[] {
  const lines = (readIfThere(path)?.toString() ?? '').split('\n')
  return lines.flatMap((line, at) => {
    if (line.trim() === '') return []
    const { format_version, ...row } = parseStored<{ format_version: number }>(line.trim(), `${path}:${at + 1}`)
    if (!looksRight(row as Row)) throw damaged(`${path}:${at + 1}`, 'the line lacks a field')
    return row as Row
  })
}

/** Adds a row to such a file. */
export function appendToLog(path: string, row: object): void {
  const before = readIfThere(path)?.toString().trimEnd()
  const line = JSON.stringify({ format_version: FORMAT_VERSION, ...row })
  writeText(path, `${before ? `${before}\n` : ''}${line}\n`)
}
