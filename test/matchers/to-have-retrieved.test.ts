import { expect, test } from 'vitest'

import { blank, record, using } from './records.js'

const { is, says } = using('toHaveRetrieved')
const run = blank({ retrieved_doc_ids: ['a', 'b'] })

test('needs every id', () => {
  expect(is(run, ['b', 'a'])).toBe(true)
  expect(is(run, ['a', 'c'])).toBe(false)
  expect(is(record(), 'a')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(run, ['a', 'c'])).toMatchInlineSnapshot(
    `"Expected the agent to retrieve a, c, but it retrieved a, b, and not c."`,
  )
})
