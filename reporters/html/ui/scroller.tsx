import type { ComponentChildren, JSX } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'

/** Gives an element the keyboard, unless someone is using a field. */
export function takeKeyboard(element: HTMLElement | null): void {
  if (!document.activeElement?.matches('input, textarea, select')) element?.focus({ preventScroll: true })
}

/** A pane that scrolls. The page itself never does, so a pane takes the keyboard when it appears. */
export function Scroller({ as: Pane, children }: { as: 'main' | 'article'; children: ComponentChildren }): JSX.Element {
  const pane = useRef<HTMLElement>(null)
  useLayoutEffect(() => takeKeyboard(pane.current), [])
  return (
    <Pane class="scroller" tabIndex={0} ref={pane}>
      <div class="page">{children}</div>
    </Pane>
  )
}
