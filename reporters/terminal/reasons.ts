import colors from 'picocolors'
import type { StoredFailure } from '../../src/record/schema.js'
import type { RunReader } from '../../src/store/open-run.js'
import type { ReasonGroup } from '../../src/store/reasons.js'
import { firstFew, listOfFew, oneLine, plural, printable } from '../../src/text/format.js'
import { patchLine } from './diff.js'

const MOST_IN_FULL = 8
const MOST_REASONS = 30
const MOST_ERRORS = 5
const MOST_LINES = 40
const MOST_IDS = 8

/** The places in the user's code where a case's error with this message was thrown. */
export type PlacesOf = (caseId: string, message: string) => string[]

function heading({ reason, cases, is_new }: ReasonGroup): string {
  const title = `${colors.red(plural(cases.length, 'case'))}  ${colors.bold(oneLine(reason, 200))}`
  return is_new ? `${title} ${colors.yellow('(new)')}` : title
}

function linesOf(text = ''): string[] {
  return firstFew(printable(text).split('\n').filter(Boolean), MOST_LINES, 'more lines')
}

/** Every error of the example, with its diff. A pruned run has only the first one's message. */
function errorsOf(run: RunReader, { cases: [id = ''], example }: ReasonGroup): Omit<StoredFailure, 'name'>[] {
  const error = run.attemptsOf(id).findLast(({ trial }) => trial === example.trial)?.error
  return error ? [error, ...(error.others ?? [])] : [{ message: example.message ?? '' }]
}

function inFull(run: RunReader, group: ReasonGroup, placesOf?: PlacesOf): string {
  const [id = '', ...others] = group.cases
  const { passes, scored, trial } = group.example
  const errors = errorsOf(run, group)
  const body = [
    colors.cyan(oneLine(id, 200)) + (scored > 1 ? `, trial ${trial} (${passes} of ${scored} trials passed)` : ''),
    ...errors
      .slice(0, MOST_ERRORS)
      .flatMap(({ message, diff }) => [
        ...linesOf(message),
        ...linesOf(diff).map(patchLine),
        ...(placesOf?.(id, message) ?? []).map((place) => colors.dim(`at ${oneLine(place, 200)}`)),
      ]),
    ...(errors.length > MOST_ERRORS ? [`and ${plural(errors.length - MOST_ERRORS, 'more error')}`] : []),
    ...(others.length > 0 ? [`${colors.dim('Also')} ${listOfFew(others, MOST_IDS)}`] : []),
  ]
  return [heading(group), ...body.map((line) => `    ${line}`)].join('\n')
}

/** A run's failures with one entry a reason: its count, one example in full, and the other cases. */
export function reasonsText(run: RunReader, groups: readonly ReasonGroup[], placesOf?: PlacesOf): string {
  if (groups.length === 0) return ''
  const cases = groups.reduce((total, group) => total + group.cases.length, 0)
  const brief = groups
    .slice(MOST_IN_FULL, MOST_REASONS)
    .map((group) => `${heading(group)}\n    ${listOfFew(group.cases, MOST_IDS)}`)
  return [
    colors.bold(`${plural(cases, 'case')} did not pass, for ${plural(groups.length, 'reason')}`),
    ...groups.slice(0, MOST_IN_FULL).map((group) => inFull(run, group, placesOf)),
    brief.join('\n'),
    groups.length > MOST_REASONS ? `and ${plural(groups.length - MOST_REASONS, 'more reason')}` : '',
  ]
    .filter(Boolean)
    .join('\n\n')
}
