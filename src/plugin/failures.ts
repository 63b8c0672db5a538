// What the terminal says about the cases that did not pass.

import { dirname } from 'node:path'
import type { TestModule } from 'vitest/node'
import { type PlacesOf, reasonsText } from '../../reporters/terminal/reasons.js'
import { nearPath, ownFile } from '../paths/paths.js'
import { reasonsOf } from '../store/counts.js'
import { RunReader } from '../store/open-run.js'

const MOST_PLACES = 3

/** Vitest has mapped the stacks to the user's source, which a record's stack is not. */
function placesIn(modules: readonly TestModule[]): PlacesOf {
  const failed = modules.flatMap((module) => [...module.children.allTests('failed')])
  const errorsOf = new Map(failed.map((test) => [test.meta().runrecord?.case_id, test.result().errors ?? []]))
  return (caseId, message) => {
    const error = errorsOf.get(caseId)?.find((one) => one.message.includes(message))
    const frames = error?.stacks?.filter(({ file }) => dirname(file) !== dirname(ownFile('setup.js'))) ?? []
    return frames.slice(0, MOST_PLACES).map(({ file, line, column }) => `${nearPath(file)}:${line}:${column}`)
  }
}

/** The failures of the finished run in `dir`, by reason. */
export function failuresText(dir: string, baseline: RunReader | undefined, modules: readonly TestModule[]): string {
  const run = new RunReader(dir)
  return reasonsText(run, reasonsOf(run, baseline), placesIn(modules))
}
