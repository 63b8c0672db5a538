import type { JSX } from 'preact'
import type { RunRecord, Step } from '../../../../src/record/schema.js'
import { duration, oneLine } from '../../../../src/text/format.js'
import { count, sentence } from '../format.js'
import { Empty, Fold, Mark, Notice } from '../parts.js'
import { Text } from '../text.js'
import { entriesOf, type TranscriptEntry } from './entries.js'
import { ModelCall } from './model-call.js'
import { ToolCallCard } from './tool-call.js'
import { ApprovalLine, Ending, Opening, TurnHead } from './turns.js'

function Command({ step }: { step: Step }): JSX.Element {
  const ending = step.exit_code === null ? (step.signal ?? 'No exit code') : `Exit ${step.exit_code}`
  return (
    <div class="box tool">
      <header>
        <h3 class="mono">{oneLine([step.command, ...step.args].join(' '), 400)}</h3>
        <Mark verdict={step.exit_code === 0 ? 'PASS' : 'FAIL'}>{ending}</Mark>
        <span class="note">{step.duration_ms !== null && duration(step.duration_ms)}</span>
      </header>
      {(['stdout', 'stderr'] as const).map((name) => {
        const [log, bytes] = [step[name], step[`${name}_bytes`]]
        return log ? (
          <div key={name} class="result">
            <h4>{name}</h4>
            <div>
              <Text code text={log} />
              {(bytes ?? 0) > new Blob([log]).size && (
                <p class="note">
                  All {count(bytes)} bytes are in {name}.log in the run's directory.
                </p>
              )}
            </div>
          </div>
        ) : null
      })}
    </div>
  )
}

function Body({ entry }: { entry: Exclude<TranscriptEntry, { kind: 'turn' }> }): JSX.Element {
  switch (entry.kind) {
    case 'model':
      return <ModelCall call={entry.call} />
    case 'tool':
      return <ToolCallCard call={entry.call} answeredInTurn={entry.answeredInTurn} />
    case 'command':
      return <Command step={entry.step} />
    case 'start':
      return <Opening conversation={entry.conversation} />
    case 'end':
      return <Ending conversation={entry.conversation} />
    case 'approval':
      return <ApprovalLine approval={entry.approval} isAnswer={entry.isAnswer} />
    case 'handoff':
      return (
        <p>
          {entry.handoff.from === null ? 'To' : `${oneLine(entry.handoff.from)} →`} <b>{oneLine(entry.handoff.to)}</b>
        </p>
      )
    case 'error':
      return <Notice bad text={oneLine(entry.text, 2000)} />
    case 'system':
      return <Fold title={oneLine(entry.text, 90)}>{() => <Text text={entry.text} />}</Fold>
    default:
      return <Text text={entry.text} />
  }
}

/** What was said and done, in order. A sub-agent's entries are set in. */
export function Conversation({ record }: { record: RunRecord }): JSX.Element {
  const entries = entriesOf(record)
  if (entries.length === 0)
    return <Empty title="Nothing was captured" text="The record has no model call and no tool call." />
  return (
    <ol class="conversation">
      {entries.map((entry, at) =>
        entry.kind === 'turn' ? (
          <li key={at} id={`turn-${entry.index}`} class="turn" tabIndex={-1}>
            <TurnHead record={record} turn={entry.turn} index={entry.index} />
          </li>
        ) : (
          <li
            key={at}
            id={'index' in entry ? `${entry.kind}-${entry.index}` : undefined}
            class={entry.thread === null ? entry.kind : `${entry.kind} threaded`}
            tabIndex={-1}
          >
            <span class="role">{entry.kind === 'model' ? `Model ${entry.index + 1}` : sentence(entry.kind)}</span>
            <div class="said">
              {entry.thread !== null && entry.thread !== entries[at - 1]?.thread && (
                <span class="chip">
                  Thread: {oneLine(record.threads.find(({ id }) => id === entry.thread)?.label ?? entry.thread)}
                </span>
              )}
              <Body entry={entry} />
            </div>
          </li>
        ),
      )}
    </ol>
  )
}
