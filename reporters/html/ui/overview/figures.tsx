import type { JSX } from 'preact'
import { sumKnown } from '../../../../src/record/metrics.js'
import type { Verdict } from '../../../../src/record/schema.js'
import { quantile } from '../../../../src/stats/describe.js'
import type { Counts, RunResult } from '../../../../src/store/schema.js'
import { dollars, duration, percent, plural } from '../../../../src/text/format.js'
import { unpricedText } from '../../../../src/text/unpriced.js'
import { count, dotted, known } from '../format.js'
import { Figure, Mark } from '../parts.js'
import { linkTo } from '../route.js'

const VERDICTS = [
  ['PASS', 'passed'],
  ['FAIL', 'failed'],
  ['ERROR', 'errored'],
  ['SKIP', 'skipped'],
] as const satisfies [Verdict, keyof Counts][]

/** The run's headline figures, over a bar of its cases by verdict. */
export function Figures({
  counts,
  result,
  latencies,
}: {
  counts: Counts
  result: RunResult | null
  latencies: number[]
}): JSX.Element {
  const scored = counts.passed + counts.failed + counts.errored
  const used = result?.token_usage
  const cached = sumKnown([used?.cache_read ?? null, used?.cache_create ?? null])
  const tokens = sumKnown([used?.input ?? null, used?.output ?? null, cached])
  const latency = { p50: quantile(latencies, 0.5), p95: quantile(latencies, 0.95) }
  return (
    <div class="box">
      <dl class="figures">
        <Figure name="Pass rate" value={known(counts.pass_rate, percent)}>
          {counts.interval
            ? `95% interval ${percent(counts.interval.low)} to ${percent(counts.interval.high)}`
            : 'No case was scored'}
        </Figure>
        <Figure name="Cost" value={known(result?.cost_usd ?? null, dollars)}>
          {result &&
            dotted(
              result.cost_usd !== null && scored > 0 && `${dollars(result.cost_usd / scored)} a case`,
              result.judge_cost_usd !== null && `judges ${dollars(result.judge_cost_usd)} more`,
              typeof result.test_cost_usd === 'number' && `test calls ${dollars(result.test_cost_usd)} more`,
              result.unpriced_calls > 0 && `${plural(result.unpriced_calls, 'call')} unpriced`,
              result.replayed_calls > 0 && `${plural(result.replayed_calls, 'call')} replayed`,
            )}
        </Figure>
        <Figure name="Tokens" value={count(tokens)}>
          {used &&
            tokens !== null &&
            dotted(`${count(used.input)} in`, `${count(used.output)} out`, !!cached && `${count(cached)} cache`)}
        </Figure>
        <Figure name="Median latency" value={known(latency.p50, duration)}>
          {latency.p95 !== null && `95th percentile ${duration(latency.p95)}`}
        </Figure>
      </dl>
      {result?.unpriced_reasons && (
        <div class="unpriced note">
          {result.unpriced_reasons.map((one, at) => (
            <p key={at}>The cost is not known for {unpricedText(one)}.</p>
          ))}
        </div>
      )}
      <div class="verdicts">
        <div class="shares" aria-hidden="true">
          {VERDICTS.map(
            ([verdict, word]) =>
              counts[word] > 0 && <i key={word} class={verdict} style={{ flexGrow: counts[word] }} />,
          )}
        </div>
        {VERDICTS.map(([verdict, word]) => (
          <a key={word} href={linkTo({ view: 'cases', status: word })}>
            <Mark verdict={verdict}>
              {count(counts[word])} {word}
            </Mark>
          </a>
        ))}
        {!!result?.flaky.length && (
          <a href={linkTo({ view: 'cases', status: 'flaky' })}>{count(result.flaky.length)} flaky</a>
        )}
      </div>
    </div>
  )
}
