import { expect, test } from 'vitest'

import { blank, using } from './records.js'

const { is, says } = using('toHaveExitedWith')
const ended = (exit_code, signal = null) =>
  blank({ evidence: ['exit_code'], steps: [{ exit_code: 9 }, { command: 'agent', exit_code, signal, stderr: 'boom' }] })

test('reads the last command', () => {
  expect(is(ended(0), 0)).toBe(true)
  expect(is(ended(null, 'SIGKILL'), 0)).toBe(false)
  expect(is(ended(null, 'SIGKILL'), 'SIGKILL')).toBe(true)
  expect(is(ended(null), 0)).toBe(null)
})

test('says what happened instead', () => {
  expect(says(ended(1), 0)).toMatchInlineSnapshot(`
    "Expected the agent to exit with 0, but agent exited with 1.

    End of stderr:
      boom"
  `)
})

test('says that a timeout sent the signal', () => {
  const steps = [{ id: 'a', command: 'agent', signal: 'SIGKILL', timed_out: true }]
  expect(says(blank({ evidence: ['exit_code'], steps }), 0)).toContain('was ended by SIGKILL at its timeout.')
})
