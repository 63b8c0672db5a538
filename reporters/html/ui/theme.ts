// The reader's choice of light or dark. A browser may refuse a page its storage; the choice then lasts until a reload.
import { orUndefined } from '../../../src/errors/or-undefined.js'

const KEY = 'runrecord-theme'
const { style } = document.documentElement

/** Applies the theme that was last chosen. */
export function restoreTheme(): void {
  style.colorScheme = orUndefined(() => localStorage.getItem(KEY)) ?? ''
}

/** Goes from light to dark, or back. */
export function switchTheme(): void {
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  style.colorScheme = isDark ? 'light' : 'dark'
  orUndefined(() => localStorage.setItem(KEY, style.colorScheme))
}
