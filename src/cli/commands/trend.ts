import { trendText } from '../../../reporters/terminal/trend.js'
import { trendOf } from '../../analysis/trend.js'
import { findRuns, isComparable } from '../../store/find-runs.js'
import { oneLine } from '../../text/format.js'
import { defineCommand, numberFlag } from '../command.js'

export default defineCommand({
  summary: 'Show pass rate, cost and outputs over runs, and what changed between them',
  args: '',
  flags: {
    name: { value: 'eval-name', help: 'Only runs with this name' },
    limit: { value: 'n', help: 'Only the newest n runs' },
  },
  async run({ flags, runsDir }) {
    const limit = numberFlag('limit', flags.limit, { min: 1, whole: true })
    const whole = findRuns(runsDir).filter(
      (run) => isComparable(run) && (flags.name === undefined || run.config.name === flags.name),
    )
    // Imported traces have a trend of their own only under a name that no suite has.
    const suites = new Set(whole.flatMap(({ config }) => (config.kind === 'import' ? [] : [config.name])))
    const runs = whole.filter(({ config }) => config.kind !== 'import' || !suites.has(config.name))
    const shown = runs.slice(0, limit)
    // The marks of each name's first run are against the run before it, which is read but not shown.
    const earlier = [...new Set(shown.map((run) => run.config.name))].flatMap(
      (name) => runs.slice(shown.length).find((run) => run.config.name === name) ?? [],
    )
    const points = trendOf([...shown, ...earlier], runsDir).slice(earlier.length)
    const named = flags.name === undefined ? '' : ` named "${oneLine(flags.name)}"`
    const none = `No complete, unfiltered runs${named} in ${oneLine(runsDir, 260)}. \`runrecord list\` shows all runs.`
    return { json: points, text: points.length > 0 ? trendText(points) : none }
  },
})
