import type { JSX } from 'preact'
import { costOf } from '../../../../src/record/metrics.js'
import type { LlmCall, RunRecord } from '../../../../src/record/schema.js'
import { dollars, oneLine, plural } from '../../../../src/text/format.js'
import { dotted, sentence } from '../format.js'
import { Section, useFirst } from '../parts.js'
import { ModelCall } from './model-call.js'

function Calls({
  title,
  note,
  calls,
  label,
}: {
  title: string
  note: string
  calls: LlmCall[]
  label: (call: LlmCall, at: number) => string
}): JSX.Element | null {
  const [shown, more] = useFirst(calls, 5)
  if (calls.length === 0) return null
  const cost = costOf(calls)
  return (
    <Section title={title} note={dotted(note, plural(calls.length, 'call'), cost !== null && dollars(cost))}>
      <ol class="conversation">
        {shown.map((call, at) => (
          <li key={at} class="model">
            <span class="role clipped">{label(call, at)}</span>
            <div class="said">
              <ModelCall call={call} />
            </div>
          </li>
        ))}
      </ol>
      {more}
    </Section>
  )
}

/** The calls to a provider that are not steps of the agent. */
export function OtherCalls({ record }: { record: RunRecord }): JSX.Element {
  return (
    <>
      <Calls
        title="The agent's other calls"
        note="Part of its cost"
        calls={record.auxiliary_calls}
        label={({ protocol }) => sentence(oneLine(protocol ?? 'call', 40))}
      />
      <Calls
        title="The test's own calls"
        note="Not part of the agent's cost"
        calls={record.test_calls}
        label={(_, at) => `Call ${at + 1}`}
      />
    </>
  )
}
