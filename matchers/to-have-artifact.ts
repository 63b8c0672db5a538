import { posix } from 'node:path'
import { listOfFew, oneLine } from '../src/text/format.js'
import { readContent } from './shared/content.js'
import { lacks } from './shared/evidence.js'
import { judgeFile, readPaths } from './shared/files.js'
import { type Check, foundIn, someOf } from './shared/finding.js'

/** A file was collected at this path, from the workspace or from its `outputs` folder. */
export const toHaveArtifact: Check = (record, path, expected) => {
  const paths = readPaths(path)
  const content = expected === undefined ? undefined : readContent(expected, 'The content')
  const outcomes = record.artifacts
    .filter(
      ({ path, output }) =>
        paths.has(path) ||
        (output && path.startsWith(posix.join(output, '/')) && paths.has(path.slice(posix.join(output, '/').length))),
    )
    .map((file) =>
      content ? judgeFile(record, file, content) : { pass: true, found: () => `it left ${oneLine(file.path)}` },
    )
  const left = (): string =>
    `it left ${listOfFew(record.artifacts.map((file) => file.path)) || 'none under the outputs paths'}`
  return {
    ...someOf(outcomes, lacks(record, 'files'), () => foundIn(outcomes) || left()),
    claim: () => `leave an artifact ${paths.label()}${content ? ` that ${content.label()}` : ''}`,
  }
}
