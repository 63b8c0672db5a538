import type { JSX } from 'preact'
import { gapsOf } from '../../../../src/record/gaps.js'
import { latencyOf, usageOf } from '../../../../src/record/metrics.js'
import type { RunRecord } from '../../../../src/record/schema.js'
import { asText, dollars, duration, oneLine, plural } from '../../../../src/text/format.js'
import type { Row } from '../../types.js'
import { gradedOf } from '../cases/filter.js'
import type { ShownAttempt } from '../data/source.js'
import { useLoad } from '../data/use-load.js'
import { count, dotted, pretty, sentence, shortHash, verdictOf, when } from '../format.js'
import { GapChip, Gaps } from '../gaps.js'
import { Facts, Fold, Mark, Notice, Notices, Pending, Section } from '../parts.js'
import { Labels, type Reviewing } from '../review/labels.js'
import { Promote } from '../review/promote.js'
import { linkTo, linkWith, type Viewing } from '../route.js'
import { Text } from '../text.js'
import { Absent } from './absent.js'
import { Assertions, Judges } from './checks.js'
import { Conversation } from './conversation.js'
import { Files } from './files.js'
import { OtherCalls } from './other-calls.js'
import { Outcome } from './outcome.js'
import { State } from './state.js'
import { Trajectories } from './trajectories.js'
import { Waterfall } from './waterfall.js'

const keyOf = ({ trial, attempt }: RunRecord): string => `${trial}.${attempt}`
const nameOf = ({ trial, trials, attempt }: RunRecord, retried: boolean): string =>
  trials > 1 ? `Trial ${trial}${attempt > 1 ? `, attempt ${attempt}` : ''}` : retried ? `Attempt ${attempt}` : ''

function Provenance({ record }: { record: RunRecord }): JSX.Element {
  const value = (stored: unknown) => stored !== null && <Text limit={400} text={pretty(stored)} />
  const values = (list: RunRecord['eval_values']) => list.length > 0 && value(list.map((one) => one.value))
  const hash = (text: string | null) =>
    text && (
      <span class="mono" title={text}>
        {shortHash(text)}
      </span>
    )
  return (
    <Section title="Provenance">
      <Facts
        pairs={[
          ['File', record.file],
          ['Started', record.started_at && when(record.started_at)],
          ['Whole test took', record.wall_clock_ms !== null && duration(record.wall_clock_ms)],
          ['Goal', value(record.goal)],
          ['Expected', value(record.expected)],
          ['Annotations', value(record.annotations)],
          ['Eval values', values(record.eval_values)],
          ['Eval outputs', values(record.eval_outputs)],
          ['Retrieved', record.retrieved_doc_ids && (record.retrieved_doc_ids.join(', ') || 'Nothing')],
          ['Models served', [...new Set(record.llm_calls.flatMap((call) => call.model ?? []))].join(', ')],
          ['Temperature', record.temperature],
          ['Prompts', record.prompts.map(({ ref }) => ref).join(', ')],
          ['Prompt version', hash(record.prompt_version)],
          ['Tool schemas', hash(record.tool_schema_hash)],
          ['Dataset version', hash(record.dataset_version)],
          ['Commit', record.git_sha && `${shortHash(record.git_sha)}${record.git_dirty ? ' with changes' : ''}`],
          ['Source', dotted(record.source, record.agent, record.agent_version)],
        ]}
      />
      <Fold title="The record as JSON, without its requests' messages">
        {() => (
          <Text
            code
            text={pretty({ ...record, llm_calls: record.llm_calls.map(({ request_messages, ...call }) => call) })}
          />
        )}
      </Fold>
    </Section>
  )
}

function Transcript({ attempt }: { attempt: ShownAttempt }): JSX.Element {
  const { record } = attempt
  const gaps = gapsOf(record).map(({ detail }) => detail)
  return (
    <>
      {gaps.length > 0 && (
        <Gaps title={`This record has ${gaps.length === 1 ? 'a gap' : `${gaps.length} gaps`}.`} details={gaps}>
          The agent may have done more than this page shows.
        </Gaps>
      )}
      <Outcome record={record} />
      {record.skip_reason && <Notice text={`Skipped: ${record.skip_reason}`} />}
      <Notices texts={record.warnings} />
      {record.permission_denials.map(({ tool_name, tool_input }, at) => (
        <Notice key={at} text={`Permission was denied for ${oneLine(tool_name)} ${oneLine(asText(tool_input), 200)}`} />
      ))}
      <Waterfall record={record} />
      <Section title="Conversation">
        <Conversation record={record} />
      </Section>
      <State record={record} />
      <Assertions record={record} />
      <Judges record={record} />
      <Files attempt={attempt} />
      <OtherCalls record={record} />
    </>
  )
}

function summaryOf(record: RunRecord): string {
  const used = record.reported?.token_usage ?? usageOf(record.llm_calls)
  const latency = latencyOf(record)
  const replayed = record.llm_calls.filter((call) => call.replayed).length
  return dotted(
    record.turns.length > 1 && plural(record.turns.length, 'turn'),
    record.llm_calls.length > 0 &&
      plural(record.llm_calls.length, 'model call') + (replayed > 0 ? ` (${replayed} replayed)` : ''),
    record.tool_calls.length > 0 && plural(record.tool_calls.length, 'tool call'),
    used.output !== null && `${count(used.input)} tokens in, ${count(used.output)} out`,
    latency !== null && `${duration(latency)} latency`,
    record.cost_usd !== null && dollars(record.cost_usd),
  )
}

/** One case: its attempts side by side, and the transcript of one of them. */
export function Case({ source, row, route, reviewing }: Viewing & { row: Row; reviewing: Reviewing }): JSX.Element {
  const records = useLoad(() => source.records(row.id, 'run'), row.id, source)
  const attempts = records.value?.attempts ?? []
  const { verdict, passes, scored, stopped_early } = row.test
  const trial = Number.parseInt(route.attempt ?? '', 10) || gradedOf(row, route.judge).trial
  const shown =
    attempts.find(({ record }) => keyOf(record) === route.attempt) ??
    attempts.findLast(({ record }) => record.trial === trial) ??
    attempts[0]
  const columns = attempts.map(({ record }) => ({
    record,
    current: record === shown?.record,
    title: <a href={linkWith({ attempt: keyOf(record) })}>{nameOf(record, true)}</a>,
  }))
  // Only the attempt that decided a trial has items.
  const isFinal = !shown || shown === attempts.findLast(({ record }) => record.trial === shown.record.trial)
  return (
    <>
      <header class="title">
        <h1>{oneLine(row.id, 500)}</h1>
        <p class="byline">
          <Mark verdict={verdict}>
            <b>{sentence(row.status)}</b>
            {stopped_early
              ? `, stopped early after trial ${scored}`
              : scored > 1 && `, ${passes} of ${scored} trials passed`}
          </Mark>
          {shown && attempts.length === 1 && <span class="note">{summaryOf(shown.record)}</span>}
          {row.has_gaps && <GapChip />}
          {row.tags.map((tag) => (
            <a key={tag} class="chip" href={linkTo({ view: 'cases', tag })}>
              {oneLine(tag, 40)}
            </a>
          ))}
        </p>
      </header>
      <Notices bad texts={records.value?.problems} />
      {shown && attempts.length > 1 && (
        <>
          <Section title={shown.record.trials > 1 ? 'Trials' : 'Attempts'} note="Choose one to read it below">
            <Trajectories columns={columns} />
          </Section>
          <p class="byline divider">
            <Mark verdict={verdictOf(shown.record.status)}>
              <b>{nameOf(shown.record, true)}</b>
            </Mark>
            <span class="note">{summaryOf(shown.record)}</span>
          </p>
        </>
      )}
      {!records.value && <Pending of={records} />}
      {shown && <Transcript key={keyOf(shown.record)} attempt={shown} />}
      {records.value && !shown && (
        <>
          <ul class="box checks">
            {[row.test, ...row.judges].map(({ name, verdict, reason, advisory }) => (
              <li key={name}>
                <Mark verdict={verdict} advisory={advisory}>
                  {oneLine(name)}
                </Mark>
                {reason && <Text text={reason} />}
              </li>
            ))}
          </ul>
          <Absent records={records.value} runId={source.config.run_id} />
        </>
      )}
      {records.value && isFinal && <Labels row={row} trial={shown?.record.trial ?? trial} {...reviewing} />}
      {shown && isFinal && (
        <Promote
          title="Promote to a test"
          runId={source.config.run_id}
          flags={[`--case=${row.id}`, ...(shown.record.trials > 1 ? [`--trial=${shown.record.trial}`] : [])]}
        />
      )}
      {shown && <Provenance record={shown.record} />}
    </>
  )
}
