export { evals } from './plugin/evals.js'
export type { EvalsOptions } from './plugin/options.js'
