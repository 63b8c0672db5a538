import type { RunConfig } from './schema.js'

/** What tells one suite's runs from another's. */
export type Suite = Pick<RunConfig, 'name' | 'kind'>

/** Whether one run may be the other's baseline without being named. Imported traces are no run of the suite. */
export const isSameSuite = (a: Suite, b: Suite): boolean =>
  a.name === b.name && (a.kind === 'import') === (b.kind === 'import')
