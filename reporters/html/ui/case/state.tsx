import type { JSX } from 'preact'
import type { RunRecord } from '../../../../src/record/schema.js'
import { oneLine } from '../../../../src/text/format.js'
import { jsonText } from '../format.js'
import { Section, Table, useFirst } from '../parts.js'
import { Text } from '../text.js'

function momentOf({ turns }: RunRecord, at: number | null): string {
  if (at === null || turns.length === 0) return '–'
  const index = turns.findLastIndex((turn) => turn.started_at_ms <= at)
  const turn = turns[index]
  const when = !turn ? 'Before' : at < turn.started_at_ms + (turn.duration_ms ?? Infinity) ? 'During' : 'After'
  return `${when} ${turns.length === 1 ? 'the agent' : `turn ${Math.max(1, index + 1)}`}`
}

/** Each value that the test read with `run.state`, by name and then in order. */
export function State({ record }: { record: RunRecord }): JSX.Element | null {
  const reads =
    record.state_reads.length > 0
      ? record.state_reads
      : Object.entries(record.state).map(([name, value]) => ({ name, value, at_ms: null }))
  const names = [...new Set(reads.map(({ name }) => name))]
  const [shown, more] = useFirst(
    names.flatMap((name) => reads.filter((read) => read.name === name)),
    20,
  )
  if (shown.length === 0) return null
  return (
    <Section title="State" note="What the test read with run.state">
      <Table head={['Name', 'Read', 'Value']}>
        {shown.map(({ name, value, at_ms }, at) => {
          const earlier = shown[at - 1]?.name === name ? shown[at - 1] : undefined
          const text = jsonText(value)
          return (
            <tr key={at} class="state">
              <td class="mono strong">{!earlier && oneLine(name, 60)}</td>
              <td class="note">{momentOf(record, at_ms)}</td>
              <td>
                <div class="byline">
                  <Text code limit={600} text={text} />
                  {earlier && <span class="chip">{jsonText(earlier.value) === text ? 'unchanged' : 'changed'}</span>}
                </div>
              </td>
            </tr>
          )
        })}
      </Table>
      {more}
    </Section>
  )
}
