import { expect, test } from 'vitest'
import { jsonFault } from '../../src/host/node/json-error.js'

function faultIn(text: string) {
  try {
    return JSON.parse(text)
  } catch (error) {
    return jsonFault(error)
  }
}

test("V8's words for where JSON is bad", () => {
  expect(faultIn('{"a":1 x}')).toEqual({ position: 7, reason: expect.not.stringContaining('position'), isCut: false })
})
test("V8's words for JSON that ends too early", () => expect(faultIn('{"a":').isCut).toBe(true))
