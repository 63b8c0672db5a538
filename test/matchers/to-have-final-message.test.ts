import { expect, test } from 'vitest'
import { z } from 'zod'
import { record, using } from './records.js'

const { is, says } = using('toHaveFinalMessage')
const said = (final_message) => record([], { final_message })
const schema = z.object({ n: z.number() })

test('takes text, a pattern or a schema', () => {
  expect(is(said('I refunded it'), 'refunded')).toBe(true)
  expect(is(said('no'), /yes/)).toBe(false)
  expect(is(said('{"n":1}'), schema)).toBe(true)
  expect(is(said('no'), schema)).toBe(false)
  expect(is(said('{"n":1}'), expect.objectContaining({ n: 1 }))).toBe(true)
  expect(is(said(null), 'x')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(said('{"n":"1"}'), schema)).toMatchInlineSnapshot(
    `"Expected the agent to end with a message that matches a zod schema, but the message is "{\\"n\\":\\"1\\"}", where n: Invalid input: expected number, received string."`,
  )
})
