import type { RunConfig } from './schema.js'

/** What tells one suite's runs from another's. */
export type SuiteKey = Pick<RunConfig, 'name' | 'kind'>

/** Whether one run may be the other's baseline without being named. Imported traces are no run of the suite. */
export const isSameSuite = (a: SuiteKey, b: SuiteKey): boolean =>
  a.name === b.name && (a.kind === 'import') === (b.kind === 'import')
