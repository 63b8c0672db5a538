import { readFileSync } from 'node:fs'
import { storedPath } from '../../src/judge/files.js'
import { recordPath } from '../../src/record/location.js'
import type { RecordedFile, RunRecord } from '../../src/record/schema.js'
import { messageOf } from '../../src/record/storable.js'
import { oneLine } from '../../src/text/format.js'
import { type Names, readNames } from './arguments.js'
import type { Content } from './content.js'
import { cannotTell, type Outcome } from './finding.js'

const WILDCARDS = new Map([
  ['**/', '(?:.*/)?'],
  ['**', '.*'],
  ['*', '[^/]*'],
  ['?', '[^/]'],
])

/** Reads a path, in which `*`, `**`, `?` and `{a,b}` are wildcards, or a pattern. */
export function readPaths(given: unknown): Names {
  const translate = (glob: string): string =>
    glob.replace(/\*\*\/|\*\*|\{[^{}]*,[^{}]*\}|[^\w/]/gu, (token) => {
      if (/^\{./.test(token)) return `(?:${token.slice(1, -1).split(',').map(translate).join('|')})`
      return WILDCARDS.get(token) ?? token.replace(/[$()+.[\\\]^{|}]/, '\\$&')
    })
  return readNames(given, 'The path', (glob, name) => {
    // macOS gives some file names with their accents apart.
    const [wanted, path] = [glob.normalize('NFC'), name.normalize('NFC')]
    return wanted === path || new RegExp(`^${translate(wanted.replace(/^\.\//, ''))}$`, 's').test(path)
  })
}

/** Judges the stored copy of a file. */
export function judgeFile(record: RunRecord, file: RecordedFile, content: Content): Outcome {
  const name = oneLine(file.path)
  if (file.change === 'deleted') return { pass: false, found: () => `${name} was deleted` }
  if (file.stored !== null && recordPath(record) === undefined)
    return cannotTell(`it is not tied to a folder that holds ${name}. Read it with openRun()`)
  const path = storedPath(record, file)
  if (path === undefined) return cannotTell(`it has no copy of ${name}`)
  let text: string
  try {
    text = readFileSync(path, 'utf8')
  } catch (error) {
    return cannotTell(`its copy of ${name} cannot be read: ${oneLine(messageOf(error), 200)}`)
  }
  return content.judge(text, name)
}
