import { useLayoutEffect } from 'preact/hooks'

/** Whether a key belongs to an input method. Safari ends the composition first, and tells only by the code 229. */
export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === 229

/** Handles single keys anywhere on the page, except while someone types. */
export function useKeys(handlers: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const handle = (event: KeyboardEvent): void => {
      if (isComposing(event)) return
      if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(':popover-open')) return
      const field = (event.target as Element).closest<HTMLElement>('input, textarea, select')
      if (field && event.key === 'Escape') {
        // Firefox would also empty a search box.
        event.preventDefault()
        field.blur()
      }
      if (field || !Object.hasOwn(handlers, event.key)) return
      event.preventDefault()
      handlers[event.key]?.()
    }
    addEventListener('keydown', handle)
    return () => removeEventListener('keydown', handle)
  })
}
