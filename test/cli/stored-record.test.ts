import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { storedRecordAt } from '../../src/cli/stored-record.js'
import { canonicalJson } from '../../src/json/hash.js'
import { blankRecord } from '../../src/record/blank.js'

test('tells a record, in any key order, from a statelog, which also has a format_version', () => {
  const path = join(mkdtempSync(join(inject('scratch'), 'stored-')), 'file.json')
  const read = (text) => {
    writeFileSync(path, text)
    return storedRecordAt(path)?.case_id
  }
  const event = { format_version: 1, trace_id: 't', data: { type: 'agentStart', args: { case_id: 'x' } } }
  for (const indent of [0, 2]) {
    expect(read(JSON.stringify(blankRecord({ case_id: 'a' }), null, indent))).toBe('a')
    const sorted = canonicalJson(blankRecord({ case_id: 'b', output: 'é'.repeat(100_000) }))
    expect(read(JSON.stringify(JSON.parse(sorted), null, indent))).toBe('b')
    expect(read(`${JSON.stringify(event, null, indent)}\n`.repeat(2))).toBeUndefined()
  }
})
