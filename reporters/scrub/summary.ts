import { oneLine, plural } from '../../src/text/format.js'
import type { ScrubSummary } from './scrubber.js'

const SHOWN_PATHS = 3

/** What a scrub replaced and left out, for the terminal. */
export function scrubSummaryText({ replaced, left_out }: ScrubSummary): string {
  const kinds = replaced.map(
    ({ kind, values, places }) => `  ${kind}: ${plural(values, 'value')} in ${plural(places, 'place')}`,
  )
  const missing = left_out.flatMap(({ what, count, paths }) => [
    `  ${what}: ${count}`,
    ...paths.slice(0, SHOWN_PATHS).map((path) => `    ${oneLine(path, 200)}`),
    ...(paths.length > SHOWN_PATHS ? ['    and more'] : []),
  ])
  return [
    ...(kinds.length > 0 ? ['Replaced:', ...kinds] : ['Nothing was found to replace.']),
    ...(missing.length > 0 ? ['Left out, since it cannot be scrubbed with certainty:', ...missing] : []),
  ].join('\n')
}
