// What the terminal says about the cases that did not pass.

import { dirname } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import type { TestModule } from 'vitest/node'
import { type Detail, reasonsText } from '../../reporters/terminal/reasons.js'
import { nearPath, ownFile } from '../paths/paths.js'
import { reasonsOf } from '../store/counts.js'
import { RunReader } from '../store/open-run.js'

const MOST_PLACES = 3

/** Vitest has mapped the stacks to the user's source, which a record's stack is not. */
function detailIn(modules: readonly TestModule[]): Detail {
  const failed = modules.flatMap((module) => [...module.children.allTests('failed')])
  const errorsOf = new Map(failed.map((test) => [test.meta().runrecord?.case_id, test.result().errors ?? []]))
  return (caseId, message) => {
    const errors = errorsOf.get(caseId) ?? []
    const error = errors.find((one) => one.message.includes(message ?? '')) ?? errors[0]
    const frames = error?.stacks?.filter(({ file }) => dirname(file) !== dirname(ownFile('setup.js'))) ?? []
    const places = frames.slice(0, MOST_PLACES).map(({ file, line, column }) => `${nearPath(file)}:${line}:${column}`)
    return { diff: typeof error?.diff === 'string' ? stripVTControlCharacters(error.diff) : '', places }
  }
}

/** The failures of the finished run in `dir`, by reason. */
export function failuresText(dir: string, baseline: RunReader | undefined, modules: readonly TestModule[]): string {
  return reasonsText(reasonsOf(new RunReader(dir), baseline), detailIn(modules))
}
