import { vi } from 'vitest'

/** Waits for something that another process will bring about. */
export const until = (check) => vi.waitUntil(check, { timeout: 90_000, interval: 25 })
