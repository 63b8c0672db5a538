import type { ComponentChildren, JSX } from 'preact'
import { useKeys } from './keys.js'
import { switchTheme } from './theme.js'

/** A tab of the top bar. */
export interface Tab {
  name: string
  link: string
  current: boolean
  count?: string
}

const KEYS = [
  ['1 – 5', 'Go to a tab'],
  ['j  k', 'Next or previous case'],
  ['/', 'Search the cases'],
  ['Esc', 'Close the case'],
  ['?', 'Show these keys'],
]

/** Switches between light and dark. */
export function ThemeButton(): JSX.Element {
  return (
    <button type="button" class="icon" onClick={switchTheme} title="Light or dark">
      <svg viewBox="0 0 16 16" role="img">
        <title>Light or dark</title>
        <circle cx="8" cy="8" r="5.75" />
        <path d="M8 2.25a5.75 5.75 0 010 11.5z" fill="currentColor" />
      </svg>
    </button>
  )
}

/** The run's name, the tabs, and the keys that reach them. */
export function TopBar({ tabs, children }: { tabs: Tab[]; children?: ComponentChildren }): JSX.Element {
  useKeys({
    ...Object.fromEntries(tabs.map(({ link }, at) => [at + 1, () => location.assign(link)])),
    '?': () => document.getElementById('keys')?.showPopover(),
  })
  return (
    <header class="top">
      <span class="brand">runrecord</span>
      <nav aria-label="Views">
        {tabs.map(({ name, link, current, count }) => (
          <a key={name} href={link} aria-current={current ? 'page' : undefined}>
            {name}
            {count && <span class="count">{count}</span>}
          </a>
        ))}
      </nav>
      <div class="run-name">{children}</div>
      <button type="button" class="icon keys" popoverTarget="keys" aria-label="Keyboard keys" title="Keyboard keys">
        ?
      </button>
      <ThemeButton />
      <dl id="keys" popover="auto">
        {KEYS.map(([keys, action]) => (
          <div key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{action}</dd>
          </div>
        ))}
      </dl>
    </header>
  )
}
