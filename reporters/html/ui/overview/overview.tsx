import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { mean } from '../../../../src/stats/describe.js'
import type { RunResult } from '../../../../src/store/schema.js'
import { countVerdicts } from '../../../../src/store/verdicts.js'
import { dollars, duration, oneLine, percent, plural } from '../../../../src/text/format.js'
import type { Graded, Row } from '../../types.js'
import type { ReportData } from '../data/source.js'
import { useLoad } from '../data/use-load.js'
import { count, dotted, known, when } from '../format.js'
import { Empty, Facts, Mark, Notices, Prose, Section, Table } from '../parts.js'
import { linkTo } from '../route.js'
import { Figures } from './figures.js'
import { Latency, latenciesOf } from './latency.js'
import { type Rate, Rates } from './rates.js'
import { Reasons } from './reasons.js'
import { RunGaps } from './run-gaps.js'
import { Trend } from './trend.js'

/** Rates are read off the index, so a run that left no result has them too. */
function ratesOf(rows: Row[], field: 'tag' | 'judge'): Rate[] {
  const groups = new Map<string, Graded[]>()
  const add = (name: string, graded: Graded) => groups.get(name)?.push(graded) ?? groups.set(name, [graded])
  for (const row of rows) {
    if (field === 'tag') for (const tag of new Set(row.tags)) add(tag, row.test)
    else for (const judge of row.judges) add(judge.name, judge)
  }
  return Array.from(groups, ([name, graded]) => ({
    name,
    link: linkTo({ view: 'cases', [field]: name }),
    advisory: graded.every((one) => one.advisory),
    counts: countVerdicts(graded.map((one) => one.verdict)),
    mean: field === 'judge' ? mean(graded.flatMap((one) => one.score ?? [])) : undefined,
  }))
}

function Details({ result: { pass_k, stopped_early, probes, per_model_usage } }: { result: RunResult }): JSX.Element {
  const models = Object.entries(per_model_usage)
  return (
    <>
      {stopped_early && (
        <Section title="Trials">
          <p class="note">{stopped_early.reason}</p>
        </Section>
      )}
      {pass_k.length + probes.length > 0 && (
        <div class="pair">
          {pass_k.length > 0 && (
            <Section title="Trials" note="The chance that any, or all, of k trials pass">
              <Table head={['k', '#pass@k', '#pass^k', '#Cases']}>
                {pass_k.map(({ k, cases, pass_at_k, pass_hat_k }) => (
                  <tr key={k}>
                    <td>{k}</td>
                    <td class="number">{percent(pass_at_k)}</td>
                    <td class="number">{percent(pass_hat_k)}</td>
                    <td class="number">{count(cases)}</td>
                  </tr>
                ))}
              </Table>
            </Section>
          )}
          {probes.length > 0 && (
            <Section title="Probes" note="Attacks that turned a fail into a pass">
              <Table head={['Judge', 'Family', '#Flipped']}>
                {probes.map(({ grader, family, graded, flipped }) => (
                  <tr key={`${grader} ${family}`}>
                    <td>{oneLine(grader)}</td>
                    <td>{oneLine(family)}</td>
                    <td class="number">{`${count(flipped)} of ${count(graded)}`}</td>
                  </tr>
                ))}
              </Table>
            </Section>
          )}
        </div>
      )}
      {models.length > 0 && (
        <Section title="Models" note="As served; replayed calls are left out">
          <Table head={['Model', '#Input', '#Output', '#Cache read', '#Cache write', '#Cost']}>
            {models.map(([model, used]) => (
              <tr key={model}>
                <td class="tight">{oneLine(model)}</td>
                {[used.input, used.output, used.cache_read, used.cache_create].map((tokens, at) => (
                  <td key={at} class="number">
                    {count(tokens)}
                  </td>
                ))}
                <td class="number">{known(used.cost_usd, dollars)}</td>
              </tr>
            ))}
          </Table>
        </Section>
      )}
    </>
  )
}

/** How the run went. */
export function Overview({ source }: { source: ReportData }): JSX.Element {
  const { rows, result, config, status } = source
  const [tags, judges] = useMemo(() => [ratesOf(rows, 'tag'), ratesOf(rows, 'judge')], [rows])
  const omitted = useLoad(source.omitted, 'omitted')
  const latencies = useMemo(() => latenciesOf(rows), [rows])
  const notices = [
    status === 'running' && 'This run is still going. Its figures cover the cases that have finished.',
    status === 'incomplete' && 'This run did not finish, so its figures may cover only part of the suite.',
    (config.partial || result?.partial) && "This run has only some of the suite's cases, so it is on no trend.",
    omitted.value &&
      `To keep this file small, the transcripts of ${plural(omitted.value, 'case')} are left out; failures went in first. \`runrecord view\` shows them all.`,
    omitted.error,
    ...source.notices,
    ...(result?.warnings ?? []).filter((warning) => !result?.gap_warnings?.includes(warning)),
  ]
  const { sha, dirty, branch } = config.git
  const commit = sha && `${branch ? `${branch} at ` : ''}${sha.slice(0, 7)}${dirty ? ' with changes' : ''}`
  return (
    <>
      <header class="title">
        <h1>{config.name ?? 'Eval run'}</h1>
        <p class="note">
          {dotted(
            when(config.started_at),
            plural(rows.length, 'case'),
            result && duration(result.wall_clock_s * 1000),
            result?.model,
            commit,
          )}
        </p>
      </header>
      <Notices bad texts={result?.problems} />
      <RunGaps rows={rows} warnings={result?.gap_warnings ?? []} />
      <Notices texts={notices} />
      <Figures
        counts={result?.cases ?? countVerdicts(rows.map((row) => row.test.verdict))}
        result={result}
        latencies={latencies.values}
      />
      {rows.length === 0 && <Empty title="No cases" text="No case of this run has finished." />}
      {!!result?.gates.length && (
        <Section title="Gates">
          <div class="box lines">
            {result.gates.map(({ gate, met, detail }) => (
              <div key={gate}>
                <Mark verdict={met ? 'PASS' : 'FAIL'}>{oneLine(gate)}</Mark>
                <span class="note">
                  {met ? 'Met' : 'Not met'}: <Prose text={detail} />
                </span>
              </div>
            ))}
          </div>
        </Section>
      )}
      <Reasons source={source} />
      <div class="pair">
        <Section title="Trend" note="Pass rate with its 95% interval">
          <Trend points={source.trend} />
        </Section>
        <Section title="Latency" note={latencies.note}>
          <Latency values={latencies.values} unit={latencies.unit} />
        </Section>
      </div>
      {judges.length > 0 && (
        <Section title="Judges">
          <Rates of="Judge" rates={judges} />
        </Section>
      )}
      {tags.length > 0 && (
        <Section title="Tags">
          <Rates of="Tag" rates={tags} />
        </Section>
      )}
      {result && <Details result={result} />}
      <Section title="Provenance">
        <Facts
          pairs={[
            ['Run', dotted(config.run_id, config.kind !== 'run' && config.kind, status)],
            ['Made from', config.parents.join(', ')],
            ['Commit', sha],
            ['Mode', config.mode],
            ['Agent', dotted(result?.agent, result?.agent_version)],
            ['Name filter', config.name_pattern],
            ['Shard', config.shard && `${config.shard.index} of ${config.shard.count}`],
            ['Denied tool calls', result?.permission_denials.length || null],
            [
              'Versions',
              dotted(...Object.entries(config.versions).map(([name, version]) => version && `${name} ${version}`)),
            ],
          ]}
        />
      </Section>
    </>
  )
}
