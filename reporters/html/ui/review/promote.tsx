import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { shellCommand } from '../../../../src/text/shell.js'

/** A button that shows the command which turns some of a run's cases into tests. `flags` choose them. */
export function Promote({ title, runId, flags }: { title: string; runId: string; flags: string[] }): JSX.Element {
  const [isShown, setShown] = useState(false)
  return (
    <div class="promote">
      <button type="button" aria-expanded={isShown} onClick={() => setShown(!isShown)}>
        {title}
      </button>
      {isShown && (
        <>
          <pre class="box mono">
            {shellCommand(['npx', 'runrecord', 'promote', runId, ...flags, '--to', 'eval/regressions.yaml'])}
          </pre>
          <p class="note">
            Run this in bash or zsh, in your project. It adds the user's messages to that dataset, and keeps the tools'
            results as recordings.
          </p>
        </>
      )}
    </div>
  )
}
