import { appearsIn } from '../src/judge/find-value.js'
import { StoredInstance } from '../src/record/storable.js'
import { readNames } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { argumentsOf, judgeCalls, labelOf, readWhich, showWhich } from './shared/calls.js'
import { type Check, cannotTell } from './shared/finding.js'
import { keysOf, readPath, showPath, valueAt } from './shared/path.js'
import { show } from './shared/show.js'
import { sourcesOf } from './shared/sources.js'

/** The value had appeared in the input or an earlier tool result. Of a list or object, each value inside must have. */
export const toHaveGroundedArg: Check = (record, tool, at, options) => {
  const [names, path, which] = [readNames(tool), readPath(at), readWhich(options, 'every')]
  return {
    ...judgeCalls(
      record,
      names,
      which,
      (call) => {
        const label = (): string => labelOf(record, call)
        const args = argumentsOf(call)
        if (args === undefined) return cannotTell(`the arguments of ${label()} were not recorded`)
        const value = valueAt(args, keysOf(path, args))
        const leaves = leavesOf(value)
        if (leaves.length === 0) return { pass: false, found: () => `${label()} has no value for ${showPath(path)}` }
        const { texts, whole } = sourcesOf(record, call)
        const invented = leaves.find((leaf) => !texts.some((text) => appearsIn(text, leaf)))
        if (invented === undefined)
          return { pass: true, found: () => `${show(value)} in ${label()} had appeared there` }
        if (!whole)
          return cannotTell(`it lacks some of what the model had read before ${label()} sent ${show(invented)}`)
        return { pass: false, found: () => `${show(invented)} in ${label()} had appeared in neither` }
      },
      path,
    ),
    claim: () => `take ${showPath(path)} for ${showWhich(names, which)} from the input or an earlier tool result`,
    details: () => callTable(record, { has: (call) => names.has(call.name), path }),
  }
}

function leavesOf(value: unknown): (string | number | bigint)[] {
  if (value === null || value === undefined) return []
  if (typeof value === 'number' || typeof value === 'bigint') return [value]
  if (value instanceof StoredInstance) return leavesOf(value.json)
  if (typeof value === 'object') return Object.values(value).flatMap(leavesOf)
  return String(value).trim() === '' ? [] : [String(value)]
}
