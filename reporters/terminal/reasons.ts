import colors from 'picocolors'
import type { ReasonGroup } from '../../src/store/reasons.js'
import { oneLine, plural, printable } from '../../src/text/format.js'
import { patchLine } from './diff.js'

const MOST_IN_FULL = 8
const MOST_REASONS = 30
const MOST_LINES = 40
const MOST_IDS = 8

/** What Vitest knows of a case's error beside its message: the diff, and the places in the user's code. */
export type Detail = (caseId: string, message: string | null) => { diff?: string; places: string[] } | undefined

function idsOf(cases: string[]): string {
  const more = cases.length > MOST_IDS ? ` and ${cases.length - MOST_IDS} more` : ''
  const shown = cases.slice(0, MOST_IDS).map((id) => oneLine(id, 80))
  return shown.join(', ') + more
}

function heading({ reason, cases, is_new }: ReasonGroup): string {
  const title = `${colors.red(plural(cases.length, 'case'))}  ${colors.bold(oneLine(reason, 200))}`
  return is_new ? `${title} ${colors.yellow('(new)')}` : title
}

function inFull(group: ReasonGroup, detailOf?: Detail): string {
  const [id = '', ...others] = group.cases
  const { message, trial } = group.example
  const detail = detailOf?.(id, message)
  const linesOf = (text = ''): string[] => printable(text).split('\n').filter(Boolean)
  const first = (lines: string[]): string[] =>
    lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), `and ${lines.length - MOST_LINES} more lines`] : lines
  const body = [
    colors.cyan(oneLine(id, 200)) + (trial > 1 ? ` (trial ${trial})` : ''),
    ...first(linesOf(message ?? undefined)),
    ...first(linesOf(detail?.diff).map(patchLine)),
    ...(detail?.places ?? []).map((place) => colors.dim(`at ${oneLine(place, 200)}`)),
    ...(others.length > 0 ? [`${colors.dim('Also')} ${idsOf(others)}`] : []),
  ]
  return [heading(group), ...body.map((line) => `    ${line}`)].join('\n')
}

/** A run's failures with one entry a reason: its count, one example in full, and the other cases. */
export function reasonsText(groups: readonly ReasonGroup[], detailOf?: Detail): string {
  if (groups.length === 0) return ''
  const cases = groups.reduce((total, group) => total + group.cases.length, 0)
  const brief = groups.slice(MOST_IN_FULL, MOST_REASONS).map((group) => `${heading(group)}\n    ${idsOf(group.cases)}`)
  return [
    colors.bold(`${plural(cases, 'case')} did not pass, for ${plural(groups.length, 'reason')}`),
    ...groups.slice(0, MOST_IN_FULL).map((group) => inFull(group, detailOf)),
    brief.join('\n'),
    groups.length > MOST_REASONS ? `and ${plural(groups.length - MOST_REASONS, 'more reason')}` : '',
  ]
    .filter(Boolean)
    .join('\n\n')
}
