import { comparisonPath, writeReport } from '../../../reporters/html/write.js'
import { whyMarkdown } from '../../../reporters/markdown/why.js'
import { whyText } from '../../../reporters/terminal/why.js'
import { differenceName, differencePatch, whyHeadline } from '../../analysis/why/outline.js'
import { isUserError } from '../../errors/user-error.js'
import type { RunReader } from '../../store/open-run.js'
import { type WhyResult, writeWhy } from '../../store/why.js'
import { dollars, oneLine, plural } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import type { Spend } from '../../why/spend.js'
import { Experiment } from '../../why/why.js'
import { choiceFlag, defineCommand, numberFlag } from '../command.js'
import { findPair } from '../run-pair.js'

const DEFAULT_CASES = 60

const amount = ({ calls, unpriced, usd }: Spend): string =>
  `${plural(calls, 'model call')}${unpriced > 0 ? '' : ` (${dollars(usd)})`}`

function listOf(outset: WhyResult): string {
  const lines = outset.differences.flatMap((one) => [
    oneLine(differenceName(one), 200),
    ...differencePatch(one).map((line) => `  ${line}`),
  ])
  return [oneLine(whyHeadline(outset), 1000), '', ...lines].join('\n').trimEnd()
}

/** Leaves a report that shows the result. The result was paid for, so it is printed even if this fails. */
async function leaveReport(run: RunReader, baseline: RunReader, runsDir: string): Promise<void> {
  try {
    const path = await writeReport(run, { baseline, runsDir, out: comparisonPath(run, baseline) })
    console.error(`The result is also in the Compare tab of ${placeOf(path)}\n`)
  } catch (error) {
    if (!isUserError(error)) throw error
    console.error(`No report was written. ${error.message}\n`)
  }
}

export default defineCommand({
  summary: 'Find the cause of regressions by experiment (by default from previous to latest)',
  args: '[baseline] [run]',
  flags: {
    'budget-usd': { value: 'dollars', help: 'Start no tries that could take the total past this' },
    'dry-run': { help: 'List the differences and the expected spend, and run nothing' },
    format: { value: 'text|markdown', help: 'Markdown is fit for a pull-request comment' },
    cases: { value: 'n', help: `Examine at most this many regressed cases (default ${DEFAULT_CASES})` },
    fresh: { help: 'Start again, without the tries of an earlier experiment on these runs' },
    force: { help: 'Go on although source files have changed since the run' },
  },
  async run({ args, flags, runsDir }) {
    const render = choiceFlag('format', flags.format, ['text', 'markdown']) === 'markdown' ? whyMarkdown : whyText
    const budgetUsd = numberFlag('budget-usd', flags['budget-usd'])
    const cases = numberFlag('cases', flags.cases, { min: 1, whole: true }) ?? DEFAULT_CASES
    const [baseline, run] = findPair(args, runsDir)
    const experiment = new Experiment(baseline, run, {
      budgetUsd,
      cases,
      fresh: flags.fresh,
      force: flags.force,
      onBatch: (purpose, tries, spent) =>
        console.error(`  ${purpose}: ${tries} ${tries === 1 ? 'try' : 'tries'}, after ${amount(spent)}`),
    })
    const { outset, expected } = experiment
    const forecast = `Finding one cause is expected to take about ${amount(expected)}.`
    if (flags['dry-run']) {
      const { regressed, differences } = outset
      const estimate = {
        expected_model_calls: expected.calls,
        expected_cost_usd: expected.unpriced > 0 ? null : expected.usd,
      }
      return {
        json: { regressed, differences, ...estimate },
        text: listOf(outset) + (regressed.length > 0 ? `\n\n${forecast}` : ''),
      }
    }
    if (outset.regressed.length > outset.not_examined.length) {
      const paid =
        outset.model_calls > 0
          ? `${plural(outset.model_calls, 'call')} from before will not be made again.`
          : 'After Ctrl-C, the same command goes on.'
      console.error(`${forecast} ${paid}`)
    }
    const result = await experiment.run()
    writeWhy(run.dir, result)
    if (result.regressed.length > 0) await leaveReport(run, baseline, runsDir)
    return { json: result, text: render(result) }
  },
})
