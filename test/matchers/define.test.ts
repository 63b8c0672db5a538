import { expect, test } from 'vitest'
import { defineMatcher } from '../../matchers/define.js'
import { raw } from '../../matchers/raw.js'
import { inScope, rootScope } from '../../src/attempt/scope.js'
import { locate } from '../../src/record/location.js'
import { record } from './records.js'

expect.extend({
  toBeBrief: defineMatcher(async (one, max) => ({ pass: one.tool_calls.length <= max, message: 'Too long.' })),
})

test('stores every verdict, and tracks those still to come', async () => {
  const [stored, tracked] = [[], []]
  const attempt = {
    add: (_, assertion) => stored.push(assertion),
    assertions: { follow: (promise) => tracked[tracked.push(promise) - 1] },
  }
  const run = { record: locate(record(['a']), 'cases/a/record.json') }
  await inScope(rootScope(attempt), async () => {
    expect.soft(run).not.toHaveReceivedRawArg(/a/, 'n', [raw('1.0'), expect.any(Number)])
    await expect(expect(run).toBeBrief(0)).rejects.toThrow('Too long.')
  })
  expect(tracked).toHaveLength(1)
  expect(stored).toMatchInlineSnapshot(`
    [
      {
        "args": [
          "/a/",
          "n",
          [
            "raw("1.0")",
            "Any(Number)",
          ],
        ],
        "matcher": "toHaveReceivedRawArg",
        "message": null,
        "negated": true,
        "pass": true,
        "soft": true,
      },
      {
        "args": [
          0,
        ],
        "matcher": "toBeBrief",
        "message": "Too long.

    Record: cases/a/record.json",
        "negated": false,
        "pass": false,
        "soft": false,
      },
    ]
  `)
})

test('refuses a subject that is not a record', () => {
  expect(() => expect('Done.').not.toHaveCalledTool('a')).toThrowErrorMatchingInlineSnapshot(
    `[TypeError: toHaveCalledTool takes the run fixture or a record, not "Done.". Write expect(run).]`,
  )
})

test('the tries of one expect.poll leave one verdict, the last', async ({ expect }) => {
  const stored = []
  const attempt = {
    add: (_, assertion) => stored.push(assertion) - 1,
    update: (_, at, assertion) => Object.assign(stored[at], assertion),
  }
  const tries = [[], [], ['a']]
  await inScope(rootScope(attempt), async () => {
    await expect.poll(() => record(tries.shift()), { interval: 1, timeout: 60_000 }).toHaveCalledTool('a')
    const never = async () => expect.poll(() => record([]), { interval: 1, timeout: 30 }).toHaveCalledTool('b')
    await expect(never()).rejects.toThrow()
  })
  expect(stored.map(({ pass, about }) => [pass, about])).toEqual([
    [true, undefined],
    [false, 'b was never called'],
  ])
})
