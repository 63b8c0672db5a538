import type { ComponentChildren, JSX } from 'preact'
import { Mark, Prose, useFirst } from './parts.js'

/** The sign of a record that may not show all that the agent did. */
export function GapChip(): JSX.Element {
  return (
    <span class="chip warn" title="The agent may have done something that the record does not show">
      Gap
    </span>
  )
}

/** Gaps, under a line that says what follows from them. */
export function Gaps({
  title,
  details,
  children,
}: {
  title: string
  details: string[]
  children: ComponentChildren
}): JSX.Element {
  const [shown, more] = useFirst(details, 5)
  return (
    <div class="notice gaps" role="note" aria-label="Gaps">
      <Mark verdict="ERROR" />
      <div>
        <p>
          <b>{title}</b> {children}
        </p>
        {shown.map((detail) => (
          <p key={detail} class="gap">
            <Prose text={detail} />
          </p>
        ))}
        {more}
      </div>
    </div>
  )
}
