// The small pieces that every view is made of.
import type { ComponentChildren, JSX } from 'preact'
import { useErrorBoundary, useState } from 'preact/hooks'
import type { Verdict } from '../../../src/record/schema.js'
import { printable } from '../../../src/text/format.js'
import type { Loaded } from './data/use-load.js'
import { count } from './format.js'

type Children = { children?: ComponentChildren }

const MARKS: Record<Verdict, [word: string, path: string]> = {
  PASS: ['Passed', 'M3 8.5l3.2 3.2L13 4.6'],
  FAIL: ['Failed', 'M4 4l8 8M12 4l-8 8'],
  ERROR: ['Errored', 'M8 2.2l6.3 11.3H1.7zM8 6.6v2.8M8 11.4v.1'],
  SKIP: ['Skipped', 'M4 8h8'],
}

const ADVICE = ['Advice, which does not fail the case', 'M8 1.7a6.3 6.3 0 100 12.6A6.3 6.3 0 008 1.7zM8 7.4v3.6M8 5v.1']

/** A verdict as a shape, so that colour is never the only signal, with an optional label. */
export function Mark({
  verdict,
  advisory,
  children,
}: { verdict: Verdict; advisory?: boolean } & Children): JSX.Element {
  const isAdvice = advisory && verdict === 'FAIL'
  const [word, path] = isAdvice ? ADVICE : (MARKS[verdict] ?? MARKS.ERROR)
  return (
    <span class="mark">
      <svg class={isAdvice ? 'advice' : verdict} viewBox="0 0 16 16" role="img">
        <title>{word}</title>
        <path d={path} />
      </svg>
      {children !== undefined && <span>{children}</span>}
    </span>
  )
}

/** A titled part of a view. */
export function Section({
  title,
  note,
  children,
}: { title: string; note?: ComponentChildren } & Children): JSX.Element {
  return (
    <section aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note && <span class="note">{note}</span>}
      </header>
      {children}
    </section>
  )
}

/** A message in which `backticks` hold code. */
export function Prose({ text }: { text: string }): JSX.Element {
  return (
    <>
      {printable(text)
        .split(/`([^`\n]+)`/)
        .map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}
    </>
  )
}

/** Something that the reader should know before the rest. */
export function Notice({ text, bad }: { text: string; bad?: boolean }): JSX.Element {
  return (
    <div class={bad ? 'notice bad' : 'notice'} role={bad ? 'alert' : 'note'}>
      <Mark verdict={bad ? 'FAIL' : 'ERROR'} />
      <p>
        <Prose text={text} />
      </p>
    </div>
  )
}

type MaybeText = string | false | 0 | null | undefined

/** A notice for each text that there is. */
export function Notices({ texts, bad }: { texts?: MaybeText[]; bad?: boolean }): JSX.Element {
  return <>{texts?.map((text, at) => (text ? <Notice key={at} bad={bad} text={text} /> : null))}</>
}

/** Errors that float over the page, so that nothing moves under the pointer when one appears. */
export function Toasts({ texts }: { texts: (string | undefined)[] }): JSX.Element {
  return <div class="toasts">{texts.map((text) => (text ? <Notice key={text} bad text={text} /> : null))}</div>
}

/** One damaged record or result must not blank the page. */
export function Guard({ children }: Children): ComponentChildren {
  const [error] = useErrorBoundary()
  return error ? (
    <Notice bad text={`This cannot be shown, since its stored data is damaged (${error.message}).`} />
  ) : (
    children
  )
}

/** What stands where there is nothing to show, and what to do about it. */
export function Empty({ title, text, children }: { title: string; text?: string } & Children): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {text && (
        <p>
          <Prose text={text} />
        </p>
      )}
      {children}
    </div>
  )
}

/** Stands in for a value that is loading or could not be loaded. */
export function Pending({ of }: { of: Loaded<unknown> }): JSX.Element {
  return of.error === undefined ? <p class="loading">Loading…</p> : <Notice bad text={of.error} />
}

/** Names and values. Pairs without a value are left out. */
export function Facts({ pairs }: { pairs: [name: string, value: ComponentChildren][] }): JSX.Element {
  return (
    <dl class="facts">
      {pairs.map(
        ([name, value]) =>
          ((value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{typeof value === 'string' ? printable(value) : value}</dd>
            </div>
          )) ||
          null,
      )}
    </dl>
  )
}

/** One headline figure. */
export function Figure({ name, value, children }: { name: string; value: string } & Children): JSX.Element {
  return (
    <div class="figure">
      <dt>{name}</dt>
      <dd>
        <strong>{value}</strong>
        {children}
      </dd>
    </div>
  )
}

/** A disclosure whose content is made only once it is opened. */
export function Fold({
  title,
  open = false,
  children,
}: {
  title: ComponentChildren
  open?: boolean
  children: () => ComponentChildren
}): JSX.Element {
  const [isOpen, setOpen] = useState(open)
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && <div class="folded">{children()}</div>}
    </details>
  )
}

/** The first `step` of a long list (at least `least`), and a button that shows more. */
export function useFirst<Entry>(all: readonly Entry[], step: number, least = 0): [Entry[], ComponentChildren] {
  const [wanted, setWanted] = useState(step)
  const shown = Math.max(wanted, least)
  const more = all.length > shown && (
    <button type="button" class="more" onClick={() => setWanted(shown + Math.max(step, 200))}>
      Show more ({count(all.length - shown)} left)
    </button>
  )
  return [all.slice(0, shown), more]
}

/** A table that scrolls sideways on a narrow screen. A heading that starts with `#` is over numbers. */
export function Table({ head, children }: { head: string[] } & Children): JSX.Element {
  return (
    <div class="box scrolls">
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name} scope="col" class={name.startsWith('#') ? 'number' : undefined}>
                {name.replace(/^#/, '')}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  )
}
