// A conversation with a simulated user who keeps saying "yes", at 50 turns and at ten times that.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { project } from './contenders.mjs'
import { measure, megabytesOn, report, withProvider } from './measure.mjs'

const evalFile = (turns) => `import Anthropic from '@anthropic-ai/sdk'
import { simulatedUser, test } from 'vitest-runrecord'
import system from './prompt.md?raw'
const client = new Anthropic({ baseURL: process.env.MODEL_URL, apiKey: 'bench' })
const ask = async (system, messages) => (await client.messages.create({ model: 'claude-sonnet-4-6', max_tokens: 1024, system, messages })).content[0].text
const user = simulatedUser({ goal: 'Agree to everything.', model: (content) => ask('user', [{ role: 'user', content }]) })
test('long', { timeout: 600000 }, async ({ run, expect }) => {
  const { endedBy } = await run.converse((content, { history }) => ask(system, [...history, { role: 'user', content }]), { user, maxTurns: ${turns} })
  expect(endedBy).toBe('max_turns')
  expect(run.turn(-1)).toHaveSaid('Step ${turns} ')
})`

async function take(turns, env) {
  const made = project('runrecord', { cases: 1 })
  writeFileSync(join(made.cwd, 'a.eval.test.ts'), evalFile(turns))
  const { seconds } = await measure(made, { ...env, RUNRECORD_RUN_ID: 'run' })
  return { seconds, disk: megabytesOn(join(made.cwd, 'eval/runs/run/cases')) }
}

export const conversation = () =>
  withProvider(0, async (env) => {
    const [usual, large] = [await take(50, env), await take(500, env)]
    const note = `${large.seconds.toFixed(1)} s, and ${usual.seconds.toFixed(1)} s at 50, with start-up`
    report('A conversation of 500 turns: time against 50', large.seconds / usual.seconds, { most: 12, note })
    report("  its case's disk against 50", large.disk / usual.disk, { most: 12, note: `${large.disk.toFixed(1)} MB` })
  })
