import type { JSX } from 'preact'
import { points, pValue } from '../../../../src/analysis/diff/wording.js'
import { dollars, duration, oneLine, percent, plural } from '../../../../src/text/format.js'
import type { PairedChange, Variant } from '../../../terminal/variants.js'
import type { VersionsPage } from '../../types.js'
import { dotted } from '../format.js'
import { RateBar } from '../overview/rates.js'
import { Mark, Notice, Section, Table, useFirst } from '../parts.js'
import { Scroller } from '../scroller.js'
import { ThemeButton } from '../top-bar.js'
import { CostPlot } from './plot.js'

const signed = (show: (size: number) => string) => (change: number) => (change < 0 ? '-' : '+') + show(Math.abs(change))

function Measure({
  value,
  of,
  show,
}: {
  value: string
  of: PairedChange | null | undefined
  show: (change: number) => string
}): JSX.Element {
  const p = of?.p_adjusted ?? 1
  return (
    <td class="number">
      {value}
      {of && (
        <div class={p < 0.05 ? 'strong' : 'note'}>{`${show(of.change)}, ${pValue(p).replaceAll(' ', '\u00a0')}`}</div>
      )}
    </td>
  )
}

function VersionRow({ variant, at }: { variant: Variant; at: number }): JSX.Element {
  const { version, cases, comparable, against_baseline: change } = variant
  return (
    <tr>
      <td>
        <span class="version">
          <span class="badge">{at + 1}</span>
          <span>
            {oneLine(version)}
            <div class="note">
              {dotted(
                at === 0 && 'Baseline',
                !comparable && 'Not comparable',
                comparable && change && `${change.fixed.length} fixed, ${change.broken.length} broken`,
              )}
            </div>
          </span>
        </span>
      </td>
      <Measure value={percent(cases.pass_rate)} of={change?.pass_rate} show={(size) => `${points(size)} points`} />
      <td>
        <RateBar counts={cases} />
      </td>
      <Measure value={dollars(variant.cost_usd_per_case)} of={change?.cost_usd} show={signed(dollars)} />
      <Measure value={duration(variant.latency_ms_per_case)} of={change?.latency_ms} show={signed(duration)} />
    </tr>
  )
}

function Grid({ variants, cases }: VersionsPage): JSX.Element {
  const differs = ({ verdicts }: VersionsPage['cases'][number]): boolean => new Set(verdicts).size > 1
  const rank = (one: VersionsPage['cases'][number]): number => (differs(one) ? 0 : one.verdicts[0] === 'PASS' ? 2 : 1)
  const [shown, more] = useFirst(
    cases.toSorted((a, b) => rank(a) - rank(b)),
    100,
  )
  return (
    <Section
      title="Cases"
      note={`Versions differ on ${cases.filter(differs).length} of ${cases.length}, which come first`}
    >
      <div class="box scrolls">
        <table class="case-grid">
          <thead>
            <tr>
              <th scope="col">Case</th>
              {variants.map(({ version }, at) => (
                <th key={at} scope="col" title={oneLine(version)}>
                  <span class="badge">{at + 1}</span>
                  <div class="clipped">{oneLine(version)}</div>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map(({ id, verdicts }) => (
              <tr key={id}>
                <td>{oneLine(id, 200)}</td>
                {verdicts.map((verdict, at) => (
                  <td
                    key={at}
                    class={
                      verdict === verdicts[0]
                        ? undefined
                        : verdict === 'PASS'
                          ? 'fixed'
                          : verdicts[0] === 'PASS'
                            ? 'broken'
                            : undefined
                    }
                  >
                    {verdict ? <Mark verdict={verdict} /> : <span class="note">not run</span>}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more}
    </Section>
  )
}

/** The page of `runrecord compare`. */
export function Versions({ variants, cases }: VersionsPage): JSX.Element {
  const notices = (kind: 'problems' | 'warnings'): JSX.Element[] =>
    variants.flatMap((one) =>
      one[kind].map((text) => (
        <Notice key={one.run + text} bad={kind === 'problems'} text={`${oneLine(one.version)}: ${text}`} />
      )),
    )
  return (
    <>
      <header class="top versions-top">
        <span class="brand">runrecord</span>
        <ThemeButton />
      </header>
      <Scroller as="main">
        <h1>{`${plural(variants.length, 'version')} on ${plural(cases.length, 'case')}`}</h1>
        {notices('problems')}
        <Section
          title="Versions"
          note="Changes are paired with the baseline, and p is corrected for the number of versions"
        >
          <div class="versions-table">
            <Table head={['Version', '#Pass rate', '95% interval', '#Cost a case', '#Latency']}>
              {variants.map((variant, at) => (
                <VersionRow key={at} variant={variant} at={at} />
              ))}
            </Table>
          </div>
        </Section>
        {notices('warnings')}
        <Section
          title="Pass rate against cost a case"
          note="Higher and further left is better. A bar is the 95% interval"
        >
          <CostPlot variants={variants} />
        </Section>
        <Grid variants={variants} cases={cases} />
      </Scroller>
    </>
  )
}
