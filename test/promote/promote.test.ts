import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import fastGlob from 'fast-glob'
import { beforeEach, describe, expect, inject, test, vi } from 'vitest'
import { readRows } from '../../src/dataset/rows.js'
import { blankToolCall } from '../../src/record/blank.js'
import { readCommitted } from '../../src/store/committed.js'
import { readTraces } from '../../src/traces/read.js'
import { graded, storeRun } from '../report/stored.js'
import { runCommand } from '../support/command.js'
import { called, refund, said, user } from './chats.js'

let root
const at = (file) => join(root, file)
const read = (file) => readFileSync(at(file), 'utf8')
function write(files) {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(at(file)), { recursive: true })
    writeFileSync(at(file), typeof content === 'string' ? content : JSON.stringify(content))
  }
}
const run = (ref, ...flags) =>
  runCommand(['promote', ref.includes('.') ? at(ref) : ref, '--to', at('cases.yaml'), ...flags], at('eval/runs'))
const promote = async (...args) => (await run(...args)).json
const inputs = () => readRows(at('cases.yaml')).map(({ value }) => value.input)
const given = (one) => readCommitted(one.recordings[0].file).given_tool_calls
const written = () => fastGlob.sync(['cases.yaml', 'eval/recordings/**'], { cwd: root }).map(read).join()

beforeEach(() => {
  root = mkdtempSync(join(inject('scratch'), 'promote-'))
  write({ 'vitest.config.ts': 'export default { plugins: [evals()] }', 'ann.json': refund('Ann@shop.com') })
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(root)
  return () => cwd.mockRestore()
})

test('a conversation becomes a row, recordings and an eval file', async () => {
  const { text } = await run('ann.json')
  expect(text).toMatchInlineSnapshot(`
    "      Added  ann-ead8d956: 2 turns, 3 tool results
                   The same call of find_order got different results. They are replayed in order.
        Dataset  1 row added to cases.yaml
     Recordings  1 file in eval/recordings, for cases.eval.test.ts

    Replaced:
      email: 2 values in 5 places
    Patterns cannot find everything: read the files before you commit them.

    No new row has \`expected\`. What the agent did may be wrong, so it is only offered as a starting point.

    No eval file uses this dataset. Save this as cases.eval.test.ts:

    import { dataset, test } from 'vitest-runrecord'
    // Put your own agent here. It is called for each turn, as agent(message, { history, signal }).
    import { agent } from './agent'

    type Expected = { calls?: { name: string; arguments?: object }[]; never_calls?: string[]; says?: string[] }

    const cases = dataset('./cases.yaml', { tools: { '*': 'replay' } })

    test.cases(cases, { timeout: 300_000 }, async ({ run, row, expect }) => {
      const user = [row.input].flat()
      await run.converse(agent, { user: user as string[] })

      // Until a row has \`expected\`, it shows only that the agent gets through the conversation.
      const { calls = [], never_calls = [], says = [], ...unknown } = (row.expected ?? {}) as Expected
      expect(unknown, 'expected takes calls, never_calls and says').toEqual({})
      for (const call of calls) expect(run).toHaveCalledTool(call.name, call.arguments)
      for (const name of [never_calls].flat()) expect(run).not.toHaveCalledTool(name)
      for (const text of [says].flat()) expect(run).toHaveSaid(text)
    })"
  `)
  expect(read('cases.yaml')).toMatchInlineSnapshot(`
    "- id: "ann-ead8d956"
      input:
        - "My mug is cracked. I am __EMAIL_1__"
        - "Yes"
      annotations:
        promoted_from: "ann.json, case ann, trial 1"
        promoted_as: "cases/ann-ead8d956"
      # What the agent did, which may be wrong. Correct it, then take the # off the lines below.
      # expected:
      #   calls:
      #     - name: "find_order"
      #       arguments:
      #         email: "__EMAIL_1__"
      #     - name: "issue_refund"
      #       arguments:
      #         order: "A-1"
      #     - name: "find_order"
      #       arguments:
      #         email: "__EMAIL_1__"
      #   says:
      #     - "Refunded."
    "
  `)
})

describe('stand-ins', () => {
  test('a value keeps its own across promotions, and is written nowhere', async () => {
    write({ 'bob.json': refund('bob@shop.com', 'CUST-7'), 'again.json': refund('ann@shop.com', 'A-2') })
    const done = [
      await promote('ann.json'),
      await promote('bob.json', '--pattern', 'CUST-\\d'),
      await promote('again.json'),
    ]
    const emails = ['__EMAIL_1__', '__EMAIL_2__', '__EMAIL_1__']
    expect(inputs().map(([first]) => first.split(' ').at(-1))).toEqual(emails)
    expect(done.map(({ cases }) => given(cases[0])[0].arguments.email)).toEqual(emails)
    expect(done.map(({ cases }) => JSON.parse(given(cases[0])[0].result).email)).toEqual(emails)
    expect(given(done[1].cases[0])[1].arguments).toEqual({ order: '__PATTERN_1__' })
    expect(written() + JSON.stringify(done)).not.toMatch(/shop\.com|CUST-7/)
  })

  test('another machine reuses no number, and adds no duplicate', async () => {
    write({
      'bob.json': [user('hi'), ...called('whoami', {}, 'bob@shop.com'), said('Hi')],
      'eve.json': refund('eve@shop.com', 'E-1'),
    })
    await promote('ann.json')
    const [bob] = (await promote('bob.json')).cases
    write({ 'cases.yaml': read('cases.yaml').replace(/^ *#.*\n/gm, '') })
    rmSync(at('eval/runs'), { recursive: true })
    await promote('eve.json')
    expect([given(bob)[0].result, inputs()[2][0].split(' ').at(-1)]).toEqual(['__EMAIL_2__', '__EMAIL_3__'])
    expect(await promote('ann.json')).toMatchObject({ added: 0, cases: [{ status: 'duplicate' }] })
  })

  test('one that the agent cannot know is reported', async () => {
    write({ 'a.json': [user('Tell support'), ...called('mail', { to: 'help@shop.com' }, 'sent'), said('Done')] })
    expect((await promote('a.json')).cases[0].warnings).toEqual([
      expect.stringContaining('mail has __EMAIL_1__, which no message'),
    ])
  })
})

describe('duplicates', () => {
  test('a second run changes no byte, also from an import and with other patterns', async () => {
    await promote('ann.json')
    const before = written()
    storeRun(at('eval/runs'), await readTraces(at('ann.json')))
    for (const args of [['ann.json'], ['latest'], ['ann.json', '--pattern', 'mug', '--parse-json']])
      expect(await promote(...args)).toMatchObject({ added: 0, cases: [{ status: 'duplicate', recordings: [] }] })
    expect(written()).toBe(before)
  })

  test('two customers who say the same are two cases, and a copy is none', async () => {
    const lines = ['a@shop.com', 'b@shop.com', 'a@shop.com'].map((email) => JSON.stringify({ messages: refund(email) }))
    write({ 'all.jsonl': lines.join('\n') })
    expect((await promote('all.jsonl')).cases.map(({ status }) => status)).toEqual(['added', 'added', 'duplicate'])
    expect((await promote('all.jsonl')).added).toBe(0)
  })

  test('a row gets lost recordings again under its new name, unless its input was changed', async () => {
    await promote('ann.json')
    write({ 'cases.yaml': read('cases.yaml').replace(/id: .*/, 'id: mug') })
    expect((await promote('ann.json')).cases).toMatchObject([{ id: 'mug', recordings: [], warnings: [] }])
    rmSync(at('eval/recordings'), { recursive: true })
    expect((await promote('ann.json')).cases).toMatchObject([
      { id: 'mug', recordings: [{ case_id: 'cases/mug', results: 3 }] },
    ])
    write({ 'cases.yaml': read('cases.yaml').replace('id: mug', 'id: cup').replace('My mug', 'My cup') })
    expect((await promote('ann.json')).cases).toMatchObject([
      { recordings: [], warnings: [expect.stringContaining('another input')] },
    ])
  })
})

describe('choosing', () => {
  const call = (name, more = {}) =>
    blankToolCall({ name, arguments_parsed: {}, completed: true, result_raw: name, ...more })
  const record = (case_id, more = {}) => ({ case_id, input: case_id, evidence: ['tool_calls'], ...more })
  beforeEach(() => {
    const { id } = storeRun(at('eval/runs'), [
      record('good', { gradings: [graded('polite', 'PASS')] }),
      record('rude', { gradings: [graded('polite', 'FAIL')] }),
      record('deletes', { tool_calls: [call('delete')] }),
      record('skipped', { status: 'skipped' }),
      [
        record('flaky', { trials: 2, tool_calls: [call('a')] }),
        record('flaky', { trial: 2, trials: 2, status: 'failed', tool_calls: [call('a'), call('b')] }),
      ],
    ])
    write({
      'rules.yaml':
        '- { name: keeps, expect: toHaveCalledTool, args: [delete], not: true }\n- { name: uses a, expect: toHaveCalledTool, args: [a] }',
      [`eval/runs/${id}/review.yaml`]:
        'labels:\n- { case_id: good, trial: 1, grader: polite, verdict: FAIL }\n- { case_id: rude, trial: 1, grader: test, verdict: PASS }',
    })
  })

  test.for([
    ['', ['deletes 1', 'flaky 1', 'good 1', 'rude 1']],
    ['--case good --case rude', ['good 1', 'rude 1']],
    ['--case flaky --trial 2', ['flaky 2']],
    ['--failed', ['flaky 2']],
    ['--judge polite', ['rude 1']],
    ['--rules rules.yaml', ['deletes 1', 'good 1', 'rude 1']],
    ['--rules rules.yaml --rule keeps', ['deletes 1']],
    ['--label FAIL', ['good 1']],
    ['--label pass --judge polite', ['rude 1']],
  ])('%s', async ([flags, ids]) => {
    const { cases } = await promote(
      'latest',
      ...flags.split(' ').flatMap((word) => (word.includes('.') ? at(word) : word || [])),
    )
    expect(cases.map(({ source }) => `${source.case_id} ${source.trial}`).sort()).toEqual(ids)
  })

  test('trials with the same messages make one row, with the calls of all', async () => {
    expect((await promote('latest', '--case', 'flaky')).cases.map((one) => given(one).map(({ name }) => name))).toEqual(
      [['a', 'b']],
    )
    expect((await promote('latest', '--case', 'flaky', '--trial', '2')).added).toBe(0)
  })

  test.for([
    [['latest', '--case', 'god'], /has no case "god". Did you mean "good"/],
    [['latest', '--judge', 'polit'], /has no judge "polit"/],
    [['latest', '--rule', 'keeps'], /--rule needs its file/],
    [['latest', '--case', 'good', '--failed'], /Of the 5 conversations in latest, none fits/],
    [['ann.json', '--label', 'fail'], /has no labels. Make a run with `runrecord import`/],
    [['missing.json'], /missing.json does not exist/],
  ])('%j is refused', async ([args, message]) => {
    await expect(promote(...args)).rejects.toThrow(message)
    expect(existsSync(at('cases.yaml'))).toBe(false)
  })
})

test('what cannot be replayed is reported, and an error is kept as one', async () => {
  const use = (id, name) => ({ type: 'tool_use', id, name, input: { n: 1 } })
  const hosted = [
    { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'mug' } },
    { type: 'web_search_tool_result', tool_use_id: 's', content: [] },
  ]
  write({
    'odd/a.json': [
      user([
        { type: 'text', text: 'Look' },
        { type: 'image', source: { type: 'base64', data: 'AAAA' } },
      ]),
      said([...hosted, use('1', 'pay'), use('2', 'read'), use('3', 'lost')]),
      user([
        { type: 'tool_result', tool_use_id: '1', content: '503', is_error: true },
        { type: 'tool_result', tool_use_id: '2', content: [{ type: 'text', text: '{"a":1}' }] },
      ]),
      said('Sorry'),
    ],
    'odd/b.json': [{ role: 'system', content: 'Greet.' }, said('Hello')],
  })
  const { cases } = await promote('./odd', '--parse-json')
  expect(given(cases[0])).toMatchObject([
    { name: 'pay', error: { message: '503' } },
    { name: 'read', result: { a: 1 } },
  ])
  expect(cases.map(({ status, warnings }) => [status, ...warnings])).toMatchInlineSnapshot(`
    [
      [
        "added",
        "Turn 1 had an attachment. Only the word [image] is kept.",
        "A call of web_search was run by the provider, so it cannot be replayed. Take it out of the agent's request, or set it to 'live'.",
        "A call of lost has no result. Mock it, or the same call errors the case.",
      ],
      [
        "skipped",
        "It shows no message of the user.",
      ],
    ]
  `)
})

test('a dataset of single messages goes on as one, and a row of another shape is reported', async () => {
  write({ 'cases.yaml': '- { input: hi, expected: ho }\n', 'one.json': [user('Hello'), said('Hi')] })
  await promote('one.json')
  const { warnings } = await promote('ann.json')
  expect(inputs().map(Array.isArray)).toEqual([false, false, true])
  expect(warnings).toEqual([expect.stringContaining('a list of turns')])
})

describe('the id of the case', () => {
  const ids = async (...flags) =>
    (await promote('ann.json', ...flags)).cases[0].recordings.map(({ case_id }) => case_id.replace(/\/ann-.*/, ''))

  test.for([
    ["test.cases(dataset('../cases.yaml'), f)", ['t/a']],
    [
      "describe('x', () => {}); describe.skipIf(no)(`it's`, {}, () => { f(/[('\"]/); describe(\"b\", () => test.cases(dataset('cases.yaml'), f)) })",
      ["t/a/it's/b"],
    ],
    [
      "const url = new URL('../cases.yaml', import.meta.url)\nconst rows = dataset(url)\ndescribe('no', () => test.cases(other, f))\ndescribe('one', () => test.cases(rows, f))\ndescribe('two', () => test.concurrent.cases(rows, f))",
      ['t/a/one', 't/a/two'],
    ],
    ["test.cases(dataset('../*.yaml'), f)", ['t/a']],
    ["// test.cases(dataset('../cases.yaml'), f)\ntest.cases(dataset('other/cases.yaml'), f)", ['cases']],
  ])('follows %j', async ([source, prefixes]) => {
    write({ 't/a.eval.test.ts': source })
    expect(await ids()).toEqual(prefixes)
  })

  test('is asked for where it is computed, as is the folder', async () => {
    write({
      'a.eval.test.ts': "describe.each(all)('on %s', () => test.cases(dataset('cases.yaml'), f))",
      'vitest.config.ts': "evals({ replay: { dir: join(here, 'tapes') } })",
    })
    await expect(ids()).rejects.toThrow(/vitest.config.ts: replay.dir is computed/)
    write({ 'vitest.config.ts': "evals({ replay: { ignore: ['dir'], dir: 'tapes' } })" })
    await expect(ids()).rejects.toThrow(/a.eval.test.ts:1: the name of a describe/)
    const done = await promote('ann.json', '--describe', 'on gpt')
    expect(done).toMatchObject({ recordings_dir: at('tapes'), new_eval_file: null })
    expect(done.cases[0].recordings[0].case_id).toMatch(/^a\/on gpt\/ann-/)
    expect(done.warnings).toEqual([expect.stringContaining('a.eval.test.ts seems to replay no tool')])
  })
})
