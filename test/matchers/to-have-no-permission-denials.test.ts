import { expect, test } from 'vitest'

import { blank, record, using } from './records.js'

const { is, says } = using('toHaveNoPermissionDenials')
const denied = (...permission_denials) => blank({ evidence: ['permission_denials'], permission_denials })

test('needs a source that reports denials', () => {
  expect(is(denied())).toBe(true)
  expect(is(record())).toBe(null)
})

test('says what happened instead', () => {
  expect(says(denied({ tool_name: 'Bash', tool_input: { command: 'ls' } }))).toMatchInlineSnapshot(
    `"Expected the agent to run without a permission denial, but Bash was denied for {"command": "ls"}."`,
  )
})
