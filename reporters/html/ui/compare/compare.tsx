import type { ComponentChildren, JSX } from 'preact'
import type { ComparedRun, GraderDiff } from '../../../../src/analysis/diff/types.js'
import { points, pValue } from '../../../../src/analysis/diff/wording.js'
import { TEST_GRADER } from '../../../../src/store/verdicts.js'
import { dollars, oneLine, percent, plural } from '../../../../src/text/format.js'
import type { Compared } from '../../types.js'
import { useLoad } from '../data/use-load.js'
import { count, dotted, known, when } from '../format.js'
import { Empty, Facts, Notices, Pending, Prose, Section, Table } from '../parts.js'
import { linkWith, type Viewing } from '../route.js'
import { Causes, Edits } from './causes.js'
import { Flips } from './flips.js'
import { HeadToHead } from './pairwise.js'
import { Why } from './why.js'

const described = ({ run_id, started_at, git_sha, cost_usd }: ComparedRun): string =>
  dotted(run_id, when(started_at), git_sha?.slice(0, 7), cost_usd !== null && dollars(cost_usd))

/** The difference of the two pass rates that are shown. */
const shownChange = ({ before, after }: GraderDiff): number | null =>
  before.pass_rate === null || after.pass_rate === null ? null : after.pass_rate - before.pass_rate

/** What the tested change is, where it is not the difference of the rates. */
function pairedChangeNote(graders: GraderDiff[]): string | undefined {
  if (graders.every((one) => points(shownChange(one)) === points(one.change))) return undefined
  const what = graders.some((one) => one.test === 'paired_means')
    ? "the mean change in each case's share of passing trials"
    : 'the change in the pass rate'
  return `The pass rates count all cases of each run. The paired change is ${what}, over the cases that both runs scored. The interval, the significance and the conclusion above are about the paired change.`
}

function Comparison({
  compared: { diff, pairwise, why },
  source,
  route,
}: Viewing & { compared: Compared }): JSX.Element {
  const chosen =
    diff.graders.find(({ grader }) => grader === (route.grader ?? diff.conclusion.grader)) ?? diff.graders[0]
  const comparing = { source, diff, route }
  const experiment = why?.baseline_id === diff.before.run_id ? why : undefined
  // What an experiment has shown comes before what the two runs suggest.
  const conclusion = (
    <p class={experiment ? 'note' : 'box conclusion'}>
      <Prose text={route.grader && chosen ? chosen.conclusion.summary : diff.conclusion.summary} />
    </p>
  )
  const pairedNote = pairedChangeNote(diff.graders)
  return (
    <>
      <Facts
        pairs={[
          ['Baseline', described(diff.before)],
          ['This run', described(diff.after)],
        ]}
      />
      <Notices texts={diff.warnings} />
      {why && <Why why={why} baselineId={diff.before.run_id} />}
      {!experiment && conclusion}
      <Section title="Pass rates" note="Changes are in points">
        {experiment && conclusion}
        <Table
          head={[
            'Grader',
            '#Baseline',
            '#This run',
            '#Change',
            ...(pairedNote ? ['#Paired change'] : []),
            '#95% interval',
            '#Significance',
            '#Cases',
            '#Regressed',
            '#Improved',
          ]}
        >
          {diff.graders.map((one) => (
            <tr key={one.grader} aria-current={(one === chosen && diff.graders.length > 1) || undefined}>
              <td class="tight">
                <a href={linkWith({ grader: one.grader, flip: undefined })}>{oneLine(one.grader, 60)}</a>{' '}
                {one.held_out && <span class="chip">held out</span>}
              </td>
              <td class="number">{known(one.before.pass_rate, percent)}</td>
              <td class="number">{known(one.after.pass_rate, percent)}</td>
              {pairedNote && <td class="number">{known(shownChange(one), points)}</td>}
              <td class={`number strong ${one.significant ? ((one.change ?? 0) > 0 ? 'PASS' : 'FAIL') : ''}`}>
                {known(one.change, points)}
              </td>
              <td class="number">
                {one.interval ? `${points(one.interval.low)} to ${points(one.interval.high)}` : '–'}
              </td>
              <td class={one.significant ? 'number strong' : 'number note'}>{one.paired > 0 ? pValue(one.p) : '–'}</td>
              <td class="number">{count(one.paired)}</td>
              <td class="number">{count(one.regressed)}</td>
              <td class="number">{count(one.improved)}</td>
            </tr>
          ))}
        </Table>
        {pairedNote && <p class="note">{pairedNote}</p>}
      </Section>
      {chosen && (
        <Section
          title="Flips"
          note={`${plural(chosen.flips.length, 'case')} under "${oneLine(chosen.grader, 60)}", regressions first`}
        >
          {chosen.flips.length > 0 ? (
            <Flips
              key={chosen.grader}
              flips={chosen.flips}
              why={chosen.grader === TEST_GRADER ? experiment : undefined}
              {...comparing}
            />
          ) : (
            <Empty title="No case flipped" />
          )}
        </Section>
      )}
      {chosen && <Causes grader={chosen} />}
      <Edits diff={diff} />
      {pairwise && <HeadToHead pairwise={pairwise} {...comparing} />}
    </>
  )
}

/** This run against its baseline. `picker` chooses another under `runrecord view`. */
export function Compare({ source, route, picker }: Viewing & { picker?: ComponentChildren }): JSX.Element {
  const compared = useLoad(async () => source.compared?.(), 'compared', source)
  if (!source.compared) {
    const how = picker
      ? 'Choose the run to compare this one with.'
      : source.editor
        ? 'A comparison needs a second run.'
        : `Write a report with one: \`runrecord report ${source.config.run_id} --baseline <run>\`.`
    return (
      <Empty title="No baseline" text={how}>
        {picker}
      </Empty>
    )
  }
  return (
    <>
      <header class="title beside">
        <h1>Against the baseline</h1>
        {picker}
      </header>
      {compared.value ? (
        <Comparison compared={compared.value} source={source} route={route} />
      ) : (
        <Pending of={compared} />
      )}
    </>
  )
}
