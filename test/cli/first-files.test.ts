import { expect, test } from 'vitest'
import { addPlugin, PLUGIN_IMPORT } from '../../src/cli/first-files.js'

test.for([
  ['export default defineConfig({})', 'export default defineConfig({ plugins: [evals()],})'],
  ['export default { plugins: [react()] }', 'export default { plugins: [evals(), react()] }'],
  [
    'export default { /* plugins: [] */ css: { plugins: [] }, plugins: [] }',
    'export default { /* plugins: [] */ css: { plugins: [] }, plugins: [evals()] }',
  ],
])('adds the plugin to %s', ([before, after]) => {
  expect(addPlugin(before)).toBe(`${PLUGIN_IMPORT}\n${after}`)
})

test.for([
  'export default defineConfig(() => ({}))',
  'export default { plugins }',
  'export default { ...base }',
  'module.exports = {}',
])('leaves %s alone', (source) => {
  expect(addPlugin(source)).toBeUndefined()
})
