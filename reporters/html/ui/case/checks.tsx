import type { JSX } from 'preact'
import { failuresOf } from '../../../../src/record/failures.js'
import type { Grading, RunRecord } from '../../../../src/record/schema.js'
import { oneLine } from '../../../../src/text/format.js'
import { dotted } from '../format.js'
import { Fold, Mark, Section, useFirst } from '../parts.js'
import { Message, Text } from '../text.js'
import { ModelCall } from './model-call.js'

/** Each matcher's verdict, with the message of a failure that the errors above do not already give. */
export function Assertions({ record }: { record: RunRecord }): JSX.Element | null {
  const [shown, more] = useFirst(record.assertions, 30)
  if (shown.length === 0) return null
  return (
    <Section
      title="Assertions"
      note={`${record.assertions.filter((one) => one.pass).length} of ${record.assertions.length} passed`}
    >
      <ul class="box checks">
        {shown.map(({ matcher, args, negated, soft, pass, message, turn }, at) => (
          <li key={at}>
            <Mark verdict={pass ? 'PASS' : 'FAIL'}>
              <span class="mono">
                {oneLine(
                  `${negated ? 'not.' : ''}${matcher}(${args.map((arg) => JSON.stringify(arg)).join(', ')})`,
                  240,
                )}
              </span>{' '}
              {turn && <span class="chip">turn {turn}</span>} {soft && <span class="chip">soft</span>}
            </Mark>
            {!pass && message && !failuresOf(record).some((one) => one.message.includes(message)) && (
              <Message text={message} />
            )}
          </li>
        ))}
      </ul>
      {more}
    </Section>
  )
}

function factsOf({
  score,
  judge,
  stability,
  weight,
  must_pass,
  advisory,
  held_out,
  injection_probe: probe,
}: Grading): string {
  return dotted(
    probe && `probe ${oneLine(probe.family)}${probe.flipped === null ? '' : probe.flipped ? ', flipped' : ', held'}`,
    score !== null && `score ${Number(score.toFixed(3))}`,
    judge ? judge.model && oneLine(judge.model) : 'code',
    judge?.rubric_version && `rubric ${oneLine(judge.rubric_version)}`,
    stability && `${stability.samples} samples, ${stability.stable ? 'stable' : 'unstable'}`,
    weight !== 1 && `weight ${weight}`,
    must_pass && 'must pass',
    advisory && 'advice only',
    held_out && 'held out',
  )
}

/** Each judge's verdict and evidence, with its rubric and its own model calls behind a fold. */
export function Judges({ record }: { record: RunRecord }): JSX.Element | null {
  if (record.gradings.length === 0) return null
  return (
    <Section title="Judges">
      <ul class="box checks">
        {record.gradings.map((grading, at) => {
          const calls = grading.injection_probe
            ? []
            : record.judge_calls.filter((call) => call.judge === grading.grader)
          const texts = Object.entries({
            Rubric: grading.injection_probe ? null : grading.judge_prompt,
            'Unusable reply': grading.raw_reply,
            'Doctored output': grading.probe_output,
            Samples: grading.sample_rationales?.map((why, sample) => `${sample + 1}. ${why ?? '(none)'}`).join('\n'),
          })
          return (
            <li key={at}>
              <Mark verdict={grading.verdict} advisory={grading.advisory}>
                <b>{oneLine(grading.grader)}</b> <span class="note">{factsOf(grading)}</span>
              </Mark>
              {grading.evidence && <Text text={grading.evidence} />}
              {texts.map(([title, text]) =>
                text ? (
                  <Fold key={title} title={title}>
                    {() => <Text text={text} />}
                  </Fold>
                ) : null,
              )}
              {calls.length > 0 && (
                <Fold title="Model calls">
                  {() => calls.map((call, index) => <ModelCall key={index} call={call} />)}
                </Fold>
              )}
            </li>
          )
        })}
      </ul>
    </Section>
  )
}
