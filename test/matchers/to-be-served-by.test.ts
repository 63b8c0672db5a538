import { expect, test } from 'vitest'

import { llm, record, using } from './records.js'

const { is, says } = using('toBeServedBy')
const by = (...models) => record([], { llm_calls: models.map((model) => llm({ model })) })

test('holds for every reply', () => {
  expect(is(by('gpt-4o-2024-08-06'), 'gpt-4o')).toBe(true)
  expect(is(by('gpt-4o', 'gpt-4o-mini'), 'gpt-4o')).toBe(false)
  expect(is(by(null), 'gpt-4o')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(by('gpt-4o-mini'), 'gpt-4o')).toMatchInlineSnapshot(
    `"Expected the agent to be served by gpt-4o, but gpt-4o-mini served model call 1."`,
  )
})
