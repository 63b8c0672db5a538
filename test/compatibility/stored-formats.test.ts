// What a release stored must open in every later one. These files are never regenerated: a new format version gets
// a new folder beside them.
import { cpSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { FORMAT_VERSION } from '../../src/record/blank.js'
import { readReview } from '../../src/store/review.js'
import { itemSchema, openRun, recordSchema } from '../../src/store.js'
import { makeProject } from '../support/project.js'

const fixtures = join(import.meta.dirname, 'fixtures')
const versions = readdirSync(fixtures).filter((name) => /^v\d+$/.test(name))
const REFUND = {
  name: 'issue_refund',
  arguments_raw: '{"cents": "42"}',
  arguments_received: { cents: 42 },
  result_raw: { refunded: 42 },
}

async function read(dir) {
  const run = await openRun(dir, { onDamage: (error) => expect.fail(error.message) })
  const [records, items] = [[], []]
  for await (const record of run.records()) records.push(recordSchema.parse(record))
  for await (const item of run.items()) items.push(itemSchema.parse(item))
  return { status: run.status, records, items: items.map(({ grader, verdict }) => `${grader} ${verdict}`) }
}

test('the current version has a fixture', () => {
  expect(versions).toContain(`v${FORMAT_VERSION}`)
})

describe.for(versions)('%s', (version) => {
  const runs = join(fixtures, version, 'eval/runs')

  test('a whole run, a killed run and a review open', async () => {
    const whole = await read(join(runs, 'whole'))
    expect(whole).toMatchObject({
      status: 'complete',
      items: ['test PASS', 'polite PASS'],
      records: [{ tool_calls: [REFUND] }],
    })
    expect(whole.records[0].llm_calls[1]).toMatchObject({
      system: 'Be brief.',
      request_messages: [{ role: 'user' }, {}, {}],
    })
    expect(await read(join(runs, 'killed'))).toMatchObject({
      status: 'incomplete',
      items: ['test ERROR'],
      records: [{ status: 'killed', tool_calls: [REFUND] }],
    })
    expect(readReview(join(runs, 'whole')).labels).toEqual([
      { case_id: 'shop/refund', trial: 1, grader: 'test', verdict: 'FAIL' },
    ])
  })

  test('its replay cache answers, and its frozen set is graded', async () => {
    const grading = (pass) =>
      `import { judge } from 'vitest-runrecord/judge'\nexport default judge({ name: 'j', grade: (record) => record.tool_calls.length === ${pass} })`
    const project = makeProject({ 'old.mjs': grading(1), 'new.mjs': grading(0) })
    for (const part of ['shop.eval.test.ts', 'eval/runs/.cache', 'eval/frozen'])
      cpSync(join(fixtures, version, part), project.path(part), { recursive: true })
    const [, rescored] = await Promise.all([
      project.evals([], { RUNRECORD_MODE: 'replay', MODEL_URL: 'http://127.0.0.1:1' }),
      project.cli(['rescore', '--frozen-set', 'golden', '--from', 'old.mjs', '--to', 'new.mjs']),
    ])
    expect(project.runs()[0].result).toMatchObject({ exit_code: 0, replayed_calls: 2 })
    expect([rescored.exitCode, rescored.stdout]).toEqual([1, expect.stringMatching(/100\.0%[\s\S]*0\.0%/)])
  })
})
