import { readFileSync } from 'node:fs'
import { dirname, join, normalize, sep } from 'node:path'
import { recordPath } from '../../src/record/location.js'
import type { RecordedFile, RunRecord } from '../../src/record/schema.js'
import { messageOf } from '../../src/record/storable.js'
import { oneLine } from '../../src/record/text.js'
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
  return readNames(given, 'The path', (wanted, path) => {
    return wanted === path || new RegExp(`^${translate(wanted.replace(/^\.\//, ''))}$`, 's').test(path)
  })
}

/** Judges the stored copy of a file. */
export function judgeFile(record: RunRecord, file: RecordedFile, content: Content): Outcome {
  const [name, home] = [oneLine(file.path), recordPath(record)]
  if (file.change === 'deleted') return { pass: false, found: () => `${name} was deleted` }
  // A record may come from elsewhere, and must not make us read outside its folder.
  if (file.stored === null || normalize(file.stored).startsWith(`..${sep}`))
    return cannotTell(`it has no copy of ${name}`)
  if (home === undefined) return cannotTell(`it is not tied to a folder that holds ${name}. Read it with openRun()`)
  let text: string
  try {
    text = readFileSync(join(dirname(home), file.stored), 'utf8')
  } catch (error) {
    return cannotTell(`its copy of ${name} cannot be read: ${oneLine(messageOf(error), 200)}`)
  }
  return content.judge(text, name)
}
