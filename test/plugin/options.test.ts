import { expect, test } from 'vitest'
import { resolveOptions } from '../../src/plugin/options.js'

test.for([
  [{ gate: { minPassrate: 1 } }, {}, 'gate: there is no option "minPassrate". Did you mean "minPassRate"?'],
  [{ gate: { minPassRate: 70 } }, {}, 'gate.minPassRate must be a number from 0 to 1, such as 0.8, not 70.'],
  [{ trials: '3' }, {}, "trials must be a whole number of at least 1, not '3'."],
  [{ name: '../x' }, {}, '"../x" cannot name a folder of runs'],
  [{}, { RUNRECORD_MODE: 'repaly' }, 'Did you mean "replay"?'],
  [{}, { RUNRECORD_TRIALS: '0' }, 'RUNRECORD_TRIALS must be a whole number'],
])('%j with %j is refused', ([options, env, message]) => {
  expect(() => resolveOptions(options, env)).toThrow(message)
})

test('the environment wins over the config', () => {
  const env = { AGENT_EVAL_RUNS_DIR: 'b', RUNRECORD_RUN_ID: 'b', RUNRECORD_MODE: 'auto', RUNRECORD_TRIALS: '2' }
  expect(resolveOptions({ runsDir: 'a', runId: 'a', mode: 'live', trials: 1 }, env)).toEqual({
    runsDir: 'b',
    runId: 'b',
    mode: 'auto',
    trials: 2,
  })
})
