import type { RunRecord, ToolCall } from '../src/record/schema.js'
import { oneLine } from '../src/text/format.js'
import { type Names, readChoice, readNames, readOptions, refuse } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { hasArguments, ownCalls, titleOf } from './shared/calls.js'
import { isFields } from './shared/equals.js'
import { toolCallGap } from './shared/evidence.js'
import { type Check, cannotTell, type Outcome } from './shared/finding.js'
import { show } from './shared/show.js'

const MODES = {
  exact: 'in this order and nothing else',
  'in-order': 'in this order',
  'any-order': 'in any order',
  only: 'in any order and nothing else',
}
type MatchMode = keyof typeof MODES

interface ExpectedCall {
  names: Names
  args: unknown
}
type Fits = (entry: ExpectedCall, call: ToolCall) => boolean
/** The first entry left without a call, or else the first call left over; undefined if the list fits. */
type CallMismatch = { entry?: ExpectedCall; call?: ToolCall } | undefined

/** The calls fit a list in which repeats count. */
export const toHaveCalledTools: Check = (record, given, options) => {
  if (!Array.isArray(given)) refuse('The calls', 'a list of names or { name, args }', given)
  const { match = 'exact' } = readOptions(options, ['match'])
  const mode = readChoice(match, 'match', Object.keys(MODES) as MatchMode[])
  if (given.length === 0 && mode.endsWith('order')) refuse(`A list for ${mode}`, 'one call or more', given)
  const entries = given.map((entry: unknown): ExpectedCall => {
    const { name, args } = isFields(entry) ? readOptions(entry, ['name', 'args']) : { name: entry, args: undefined }
    return { names: readNames(name), args }
  })
  return {
    ...judge(record, entries, mode),
    claim: () =>
      entries.length ? `call ${oneLine(entries.map(showEntry).join(', '), 400)} ${MODES[mode]}` : 'call no tool',
    details: () => callTable(record),
  }
}

const showEntry = ({ names, args }: ExpectedCall): string =>
  names.label() + (args === undefined ? '' : `(${show(args, 80)})`)

function judge(record: RunRecord, entries: ExpectedCall[], mode: MatchMode): Outcome {
  const calls = ownCalls(
    record,
    entries.map(({ names }) => names),
  )
  const search = (unknownFits: boolean): CallMismatch =>
    firstMismatch(entries, calls, mode, (entry, call) => {
      return entry.names.has(call.name) && (hasArguments(call, entry.args) ?? unknownFits)
    })
  const mismatch = search(false)
  // Unseen calls cannot undo a list that was found, nor make up for too many calls.
  const isSettled = mode.endsWith('order') ? !mismatch : calls.length > entries.length && search(true)
  const gap = isSettled ? undefined : toolCallGap(record)
  if (gap) return cannotTell(gap)
  if (!mismatch) return { pass: true, found: () => 'it did' }
  if (!search(true)) return cannotTell('the arguments of some calls were not recorded')
  const { entry, call } = mismatch
  const found = (): string => {
    const wanted = entry && `entry ${entries.indexOf(entry) + 1}, ${showEntry(entry)}`
    if (call) return `${titleOf(record, call)} ${wanted ? `does not fit ${wanted}` : 'is not in the list'}`
    return `no call was left for ${wanted}`
  }
  const about = [entry && `wanted ${entry.names.label()}`, call && `got ${call.name}`].filter(Boolean).join(', ')
  return { pass: false, found, about }
}

function firstMismatch(entries: ExpectedCall[], calls: ToolCall[], mode: MatchMode, fits: Fits): CallMismatch {
  if (mode === 'exact') {
    for (let at = 0; at < Math.max(entries.length, calls.length); at++) {
      const [entry, call] = [entries[at], calls[at]]
      if (!entry || !call || !fits(entry, call)) return { entry, call }
    }
    return undefined
  }
  if (mode === 'in-order') {
    // For a subsequence, the earliest call that fits is always a best choice.
    let next = 0
    for (const entry of entries) {
      next = calls.findIndex((call, at) => at >= next && fits(entry, call)) + 1
      if (next === 0) return { entry }
    }
    return undefined
  }
  const candidates = new Map(entries.map((entry) => [entry, calls.filter((call) => fits(entry, call))]))
  const owners = new Map<ToolCall, ExpectedCall>()
  // Kuhn's augmenting paths: an entry may take a call whose owner can move to another.
  const place = (entry: ExpectedCall, tried: Set<ToolCall>): boolean => {
    const own = candidates.get(entry) ?? []
    const taken =
      own.find((call) => !owners.has(call)) ??
      own.find((call) => !tried.has(call) && place(owners.get(call) as ExpectedCall, tried.add(call)))
    if (taken) owners.set(taken, entry)
    return taken !== undefined
  }
  const entry = entries.find((one) => !place(one, new Set()))
  if (entry) return { entry }
  const call = mode === 'only' ? calls.find((one) => !owners.has(one)) : undefined
  return call && { call }
}
