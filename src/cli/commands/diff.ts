import { diffMarkdown } from '../../../reporters/markdown/diff.js'
import { diffText } from '../../../reporters/terminal/diff.js'
import { diffRuns } from '../../analysis/diff.js'
import { findRun } from '../../store/find-runs.js'
import { choiceFlag, defineCommand, numberFlag } from '../command.js'

export default defineCommand({
  summary: 'Compare two runs (by default previous and latest), and say why the number moved',
  args: '[baseline] [run]',
  flags: {
    format: { value: 'text|markdown', help: 'Markdown is fit for a pull-request comment' },
    flips: { value: 'n', help: 'List this many flips in each direction (default 10)' },
  },
  async run({ args: [baseline = 'previous', newer = 'latest'], flags, runsDir }) {
    const render = choiceFlag('format', flags.format, ['text', 'markdown']) === 'markdown' ? diffMarkdown : diffText
    const mostFlips = numberFlag('flips', flags.flips, { whole: true })
    const a = findRun(baseline, runsDir, { comparable: true })
    const b = findRun(newer, runsDir, { comparable: true })
    const diff = diffRuns(a, b, runsDir)
    return { json: diff, text: render(diff, mostFlips) }
  },
})
