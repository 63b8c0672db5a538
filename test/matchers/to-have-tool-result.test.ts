import { expect, test } from 'vitest'

import { call, record, using } from './records.js'

const { is, says } = using('toHaveToolResult')
const gave = (result_raw) => record([call('t', '{}', { completed: true, result_raw })])

test('reads a result as a value or as JSON text', () => {
  expect(is(gave({ ok: true }), 't', { ok: true })).toBe(true)
  expect(is(gave('{"ok":true}'), 't', { ok: true })).toBe(true)
  expect(is(gave([{ type: 'text', text: '{"ok":true}' }]), 't', { ok: true })).toBe(true)
  expect(is(gave('no'), 't', /yes/)).toBe(false)
  expect(is(record(['t']), 't', null)).toBe(null)
})

test('says what happened instead', () => {
  expect(says(gave('no'), 't', 'yes')).toMatchInlineSnapshot(`
    "Expected the agent to get "yes" from t, but call 1 gave "no".

    Tool calls, in order:
      #  tool  argument  raw  parsed  received
      1  t               {}   {}      (not observed)"
  `)
})
