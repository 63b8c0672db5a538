import { type Coercion, coercionsOf } from '../src/record/coercions.js'
import { fromStorable } from '../src/record/storable.js'
import { listOfFew, oneLine } from '../src/text/format.js'
import { readFlag, readNames, readOptions } from './shared/arguments.js'
import { CHANGES, callTable } from './shared/call-table.js'
import { judgeAll, skippedHandler, titleOf } from './shared/calls.js'
import { isFields } from './shared/equals.js'
import { unobserved } from './shared/evidence.js'
import { type Check, cannotTell, FINE } from './shared/finding.js'
import { showPath } from './shared/path.js'
import { show } from './shared/show.js'

/** Nothing changed between the raw text and the handler. The options may stand in the tool's place. */
export const toHaveNoCoercedArgs: Check = (record, first, second) => {
  const [tool, options] = isFields(first) && second === undefined ? [undefined, first] : [first, second]
  const names = tool === undefined ? undefined : readNames(tool)
  const allowDefaults = readFlag(readOptions(options, ['allowDefaults']).allowDefaults, 'allowDefaults') ?? true
  return {
    ...judgeAll(record, names, (call) => {
      if (call.answered_by === 'provider' && !names) return FINE
      if (!call.handler_observed) return skippedHandler(record, call) ? FINE : cannotTell(unobserved(record, call.name))
      const changes = coercionsOf(call).filter((one) => one.kind !== 'added' || !allowDefaults)
      if (changes[0]) {
        const about = showPath(changes[0].path)
        return {
          pass: false,
          found: () => `in ${titleOf(record, call)}, ${listOfFew(changes.map(describe), 4)}`,
          about,
        }
      }
      if (call.arguments_raw !== null && call.arguments_verbatim) return FINE
      return cannotTell(`the model's exact text for ${titleOf(record, call)} was not recorded`)
    }),
    claim: () => `pass arguments to ${names?.label() ?? 'its tools'} unchanged`,
    details: () => callTable(record, { has: (call) => coercionsOf(call).length > 0 }),
  }
}

function describe({ path, kind, raw, received }: Coercion): string {
  const values = [raw === null ? '' : oneLine(raw, 24), received === undefined ? '' : show(fromStorable(received), 24)]
  return `${showPath(path)}: ${CHANGES[kind]} (${values.filter(Boolean).join(' → ')})`
}
