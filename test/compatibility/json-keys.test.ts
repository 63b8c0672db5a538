// Scripts read these keys. New ones need no change here.
import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'
import { makeProject } from '../support/project.js'
import { keysByCommand, keysOf, RELEASES, script } from './json-keys.mjs'

const missing = (before, now) => before.filter((key) => !now.includes(key))

describe.for(Object.keys(RELEASES))('%s', (release) => {
  const released = JSON.parse(readFileSync(new URL(`fixtures/${release}/json-keys.json`, import.meta.url), 'utf8'))
  let today
  beforeAll(async () => {
    const provider = await scriptedProvider(script)
    const project = makeProject({}, { MODEL_URL: provider.url })
    today = await keysByCommand(release, project.dir, project.cli).finally(() => provider.close())
  })

  test.for(Object.keys(released))('runrecord %s --json has its keys', (line) => {
    expect(missing(released[line], today[line])).toEqual([])
  })
})

test('a key that is renamed or changes its type is noticed, and a new one is not', () => {
  const before = keysOf({ runs: [{ id: 'a', cost: null }] })
  expect(missing(before, keysOf({ runs: [{ id: 'a', cost: 1, more: 1 }], more: 1 }))).toEqual([])
  expect(missing(before, keysOf({ runs: [{ id: 1, price: null }] }))).toEqual(['.runs[].id string', '.runs[].cost'])
})
