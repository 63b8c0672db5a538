import { listOfFew, oneLine } from '../src/text/format.js'
import { readChoice, readOptions } from './shared/arguments.js'
import { readContent } from './shared/content.js'
import { lacks } from './shared/evidence.js'
import { judgeFile, readPaths } from './shared/files.js'
import { type Check, cannotTell, everyOf, foundIn, type Outcome, someOf } from './shared/finding.js'

/** A file of the workspace was added, modified or deleted. */
export const toHaveModifiedFile: Check = (record, path, given) => {
  const paths = readPaths(path)
  const options = readOptions(given, ['change', 'content', 'diff'])
  const change =
    options.change === undefined ? undefined : readChoice(options.change, 'change', ['added', 'modified', 'deleted'])
  const content = options.content === undefined ? undefined : readContent(options.content, 'content')
  const diff = options.diff === undefined ? undefined : readContent(options.diff, 'diff')
  const outcomes = record.modified_files
    .filter((file) => paths.has(file.path))
    .map((file) => {
      const name = oneLine(file.path)
      const found = (): string => `${name} was ${file.change}`
      const parts: Outcome[] = [{ pass: !change || change === file.change, found }]
      if (content) parts.push(judgeFile(record, file, content))
      if (diff)
        parts.push(
          file.diff === null ? cannotTell(`it has no diff of ${name}`) : diff.judge(file.diff, `the diff of ${name}`),
        )
      return everyOf(parts, undefined, found)
    })
  const changed = (): string => `it changed ${listOfFew(record.modified_files.map((file) => file.path)) || 'no file'}`
  const wishes = (): string[] =>
    [change && `is ${change}`, content?.label(), diff && `has a diff that ${diff.label()}`].flatMap((one) => one ?? [])
  return {
    ...someOf(outcomes, lacks(record, 'files'), () => foundIn(outcomes) || changed()),
    claim: () => `change ${paths.label()}${wishes().length > 0 ? ` so that it ${wishes().join(' and ')}` : ''}`,
  }
}
