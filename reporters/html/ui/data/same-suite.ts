import type { RunConfig } from '../../../../src/store/schema.js'

type Named = Pick<RunConfig, 'name' | 'kind'>

/** Whether one run may be the other's baseline without being named. Imported traces are no run of the suite. */
export const isSameSuite = (a: Named, b: Named): boolean =>
  a.name === b.name && (a.kind === 'import') === (b.kind === 'import')
