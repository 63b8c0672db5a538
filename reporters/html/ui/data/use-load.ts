import { useLayoutEffect, useState } from 'preact/hooks'

/** What was loaded, or why it was not; neither while it loads. */
export interface Loaded<Value> {
  value?: Value
  error?: string
}

/** Loads anew when `key` or `revision` changes. For a new revision of the same key, the old value stays meanwhile. */
export function useLoad<Value>(load: () => Promise<Value>, key: string, revision?: unknown): Loaded<Value> {
  const [state, setState] = useState<Loaded<Value> & { key?: string }>({})
  useLayoutEffect(() => {
    let wanted = true
    load().then(
      (value) => wanted && setState({ key, value }),
      (error: Error) => wanted && setState({ key, error: error.message }),
    )
    return () => {
      wanted = false
    }
  }, [key, revision])
  return state.key === key ? state : {}
}
