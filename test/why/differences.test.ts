import { describe, expect, test } from 'vitest'
import { applyEdits } from '../../src/edits/apply.js'
import { editText } from '../../src/edits/text.js'
import { blankLlmCall } from '../../src/record/blank.js'
import { RunDifferences } from '../../src/why/differences/differences.js'
import { lineEdits } from '../../src/why/differences/lines.js'
import { recognise } from '../../src/wire/protocols.js'
import { claudeCall, codexBody, ONE, OTHER } from '../coding-agents/requests.js'
import { seeded } from '../support/random.js'
import { PLAIN_PROTOCOLS, PROTOCOLS, recordOf, requestOf } from './requests.js'

/** Compares cases, each given as its old requests and its new ones. */
function compare(cases, { files = {}, protocol = 'anthropic' } = {}) {
  const pairs = Object.entries(cases).map(([caseId, [old, current, oldInput, input]]) => ({
    caseId,
    old: recordOf(old, { protocol, input: oldInput }),
    current: recordOf(current, { protocol, input }),
  }))
  const found = new RunDifferences(
    pairs,
    Object.entries(files).map(([path, text]) => ({ path, text })),
  )
  const parsed = ({ url, headers, body }) => ({
    path: url.pathname,
    headers: [...new Headers(headers)],
    ...JSON.parse(body),
  })
  return {
    list: found.list,
    shown: found.list.map(({ removed, added }) => [removed, added]),
    /** Asserts what a request becomes. By default all differences are undone. */
    expectUndone(caseId, sent, wanted, undo = found.list.map((_, at) => at)) {
      const request = requestOf(sent, protocol)
      expect(parsed(applyEdits(request, found.editsFor(caseId, undo)) ?? request)).toEqual(
        parsed(requestOf(wanted, protocol)),
      )
    },
  }
}

describe.each(Object.keys(PROTOCOLS))('in %s', (protocol) => {
  const tool = (name, description = 'Does it.', type = 'integer') => ({
    name,
    description,
    schema: { type: 'object', properties: { n: { type } } },
  })
  const lookup = { id: 'old_id', name: 'lookup', args: { order: 7 } }
  const old = {
    system: 'You refund.\nAmounts are whole cents.\nBe kind.',
    users: ['My mug broke'],
    model: 'large',
    temperature: 0,
    tools: [tool('lookup'), tool('gone'), tool('refund')],
    steps: [{ ...lookup, result: '4200' }],
  }
  const changes = {
    'a prompt': { system: 'You refund.\nAmounts are in dollars.\nBe kind.' },
    "the case's input": { users: ['My pot broke'] },
    'the model': { model: 'small' },
    temperature: { temperature: undefined },
    'the description of lookup': { tools: [tool('lookup', 'Finds it.'), tool('gone'), tool('refund')] },
    'the schema of refund': { tools: [tool('lookup'), tool('gone'), tool('refund', 'Does it.', 'string')] },
    'the removed tool gone': { tools: [tool('lookup'), tool('refund')] },
    'the new tool extra': { tools: [...old.tools, tool('extra')] },
    'the result of lookup': { steps: [{ ...lookup, result: '42.00' }] },
  }
  const run = (request) => [{ ...request, steps: [], calls: 'lookup' }, request]
  const between = (before, after) =>
    compare({ a: [run(before), run(after), before.users[0], after.users[0]] }, { protocol })
  const withOtherIds = (request) => ({ ...request, steps: request.steps.map((step) => ({ ...step, id: 'fresh_id' })) })

  test.each(Object.entries(changes))('%s is found and undone', (title, change) => {
    const { list, expectUndone } = between(old, { ...old, ...change })
    expect(list.map((one) => one.title)).toEqual([expect.stringContaining(title)])
    expectUndone('a', withOtherIds({ ...old, ...change }), withOtherIds(old))
  })

  test('each of several is undone by itself', () => {
    const some = [
      'a prompt',
      "the case's input",
      'the model',
      'temperature',
      'the schema of refund',
      'the result of lookup',
    ].map((title) => changes[title])
    const current = Object.assign({}, old, ...some)
    const { list, expectUndone } = between(old, current)
    expect(list.map(({ factor }) => factor)).toEqual([
      'prompt',
      'dataset',
      'model',
      'temperature',
      'tool_schema',
      'tool_result',
    ])
    for (const at of some.keys()) expectUndone('a', current, Object.assign({}, old, ...some.toSpliced(at, 1)), [at])
    expectUndone('a', current, old)
  })

  test.each([
    ['system prompt', { system: undefined }],
    ['message', { users: [] }],
    ['list of tools', { tools: [] }],
    ['setting', { temperature: undefined }],
  ])('a whole %s that came or went', (_, lack) => {
    const full = { ...old, users: ['An example first.', 'My mug broke'], steps: [] }
    const bare = { ...full, ...lack, ...(lack.users && { users: ['My mug broke'] }) }
    compare({ a: [[full], [bare]] }, { protocol }).expectUndone('a', bare, full)
    compare({ a: [[bare], [full]] }, { protocol }).expectUndone('a', full, bare)
  })

  test('equal runs have no difference, whatever ids their calls got', () => {
    expect(between(old, withOtherIds(old)).list).toEqual([])
  })
})

test.each(PLAIN_PROTOCOLS)('a prompt, a message and the model in %s', (protocol) => {
  const old = { system: 'Be kind.\nCount in cents.', users: ['My mug broke'], model: 'large' }
  const current = { system: 'Be kind.\nCount in dollars.', users: ['My pot broke'], model: 'small' }
  const { list, expectUndone } = compare({ a: [[old], [current]] }, { protocol })
  expect(list).toHaveLength(3)
  expectUndone('a', current, old)
})

test('undoing every edit of a text gives the old one back, and each edit is one line', () => {
  const { int, pick } = seeded(18)
  const line = () =>
    pick(['', '', 'Be kind.', 'Be very kind.', `Rule ${int(9)} holds.`, '日本語で答える', '  - a $& b\r'])
  for (let round = 0; round < 500; round++) {
    const old = Array.from({ length: 1 + int(10) }, line)
    const current = old.flatMap((kept) => pick([[kept], [kept], [], [line()], [kept, line()]])).join('\n')
    const edits = lineEdits(old.join('\n'), current)
    expect(editText(current, { kind: 'text', sent: current, changes: edits.map(({ undo }) => undo) })).toBe(
      old.join('\n'),
    )
    expect(edits.filter(({ removed, added }) => `${removed}${added}`.includes('\n'))).toEqual([])
  }
})

test('neighbouring lines are separate edits, each with its place in the file', () => {
  const old = '# Support\n\nBe brief.\nAmounts are whole cents.\nNever guess.\nSign as Sam.\n'
  const text = '# Support\n\nBe very brief.\nAsk twice.\nAmounts are in dollars.\nSign as Sam.\n\nSmile.\n'
  const { list } = compare({ a: [[{ system: old }], [{ system: text }]] }, { files: { 'p/support.md': text } })
  expect(list.map(({ location, removed, added }) => [location, removed, added])).toEqual([
    ['p/support.md:3', 'Be brief.', 'Be very brief.'],
    ['p/support.md:4', null, 'Ask twice.'],
    ['p/support.md:5', 'Amounts are whole cents.', 'Amounts are in dollars.'],
    ['p/support.md:6', 'Never guess.', null],
    ['p/support.md:8', null, 'Smile.'],
  ])
})

describe('a template', () => {
  const fill = (name, unit, time, more = '') => [
    { system: `You help ${name} at ${time}. Count in ${unit}.\nBe kind.${more}` },
  ]
  const cases = Object.fromEntries(
    ['Ann', 'Bob Smith', 'Cy'].map((name, at) => [
      name,
      [fill(name, 'cents', `10:0${at}`), fill(name, 'dollars', `11:1${at}`, `\nAlways greet ${name} by name.`)],
    ]),
  )
  const source =
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is source text
    'import x from "x"\nconst system = `You help ${name} at ${time}. Count in dollars.\nBe kind.\nAlways greet ${name} by name.`'
  const { list, expectUndone } = compare(cases, { files: { 'agent.ts': source } })

  test('has each edit once, found in the source file', () => {
    expect(list.map(({ location, editsByCase }) => [location, editsByCase.size])).toEqual([
      ['agent.ts:2', 3],
      ['agent.ts:4', 3],
    ])
  })

  test('is undone although its other parts have moved on', () => {
    const greeting = '\nAlways greet Cy by name.'
    expectUndone('Cy', ...fill('Cy', 'dollars', '12:30', greeting), ...fill('Cy', 'cents', '12:30', greeting), [0])
    expectUndone('Cy', ...fill('Cy', 'dollars', '12:30', greeting), ...fill('Cy', 'dollars', '12:30'), [1])
  })
})

describe('several agents', () => {
  const triage = { system: 'You work at the shop.\nBe kind.\nCount in dollars.\nYou do triage.', calls: 'to_billing' }
  const billing = (unit, model) => ({
    system: `You work at the shop.\nBe kind.\nCount in ${unit}.\nYou do billing.`,
    model,
  })
  const [old, current] = [billing('cents', 'large'), billing('dollars', 'small')]
  const { shown, expectUndone } = compare({
    reaches: [
      [triage, old],
      [triage, current],
    ],
    stops: [[triage, old], [{ ...triage, calls: undefined }]],
  })

  test("an edit behind a handoff leaves the other agent's like prompt and model alone", () => {
    expect(shown).toEqual([
      ['Count in cents.', 'Count in dollars.'],
      ['large', 'small'],
    ])
    expectUndone('reaches', current, old)
    expectUndone('reaches', triage, triage)
  })

  test('it is also undone in a case that did not get so far in the newer run', () => {
    expectUndone('stops', current, old)
    expectUndone('stops', triage, triage)
  })

  test('going to another agent is no edit', () => {
    const [router, sales] = [{ system: 'Route it.' }, { ...old, system: old.system.replace('billing', 'sales') }]
    expect(
      compare({
        a: [
          [router, old],
          [router, sales],
        ],
        b: [
          [router, sales],
          [router, old],
        ],
      }).list,
    ).toEqual([])
  })
})

describe('what follows from an earlier reply is no difference', () => {
  const chain = (draft, ask = 'Check this draft') => [
    { system: 'Write.', says: draft },
    { system: 'Review.', users: [`${ask}:\n${draft}`] },
  ]
  const drafts = ['We will refund 4200 cents\nfor the mug.', 'Sorry about that!\nHere are 42 dollars.\nBye.']

  test('a reply that is passed on', () => {
    expect(compare({ a: drafts.map((draft) => chain(draft)) }).list).toEqual([])
    const part = (topic) => [{ says: `{"topic":"${topic}"}` }, { system: `The topic is ${topic}.` }]
    expect(compare({ a: [part('billing'), part('lost parcel')] }).list).toEqual([])
  })

  test('but an edit beside it is', () => {
    const { shown, expectUndone } = compare({ a: [chain(drafts[0]), chain(drafts[1], 'Praise this draft')] })
    expect(shown).toEqual([['Check this draft:', 'Praise this draft:']])
    const fresh = 'A wholly different and rather longer text, as any model would write one on another day.'
    expectUndone('a', chain(fresh, 'Praise this draft')[1], chain(fresh)[1])
  })

  test('and so is an edit whose words a reply happened to use', () => {
    const run = (unit, sign) => [
      { says: `I count in ${unit}.` },
      { system: `You count in ${unit}.\nRefund if days ${sign} 30.` },
    ]
    const files = { 'b.md': run('dollars', '>')[1].system }
    expect(
      compare({ a: [run('cents', '<'), run('dollars', '>')] }, { files }).list.map(({ location }) => location),
    ).toEqual(['b.md:1', 'b.md:2'])
  })

  test("a tool's result after an earlier call that differed", () => {
    const steps = (amount) => [
      { id: '1', name: 'refund', args: { amount }, result: 'ok' },
      { id: '2', name: 'balance', args: {}, result: String(amount) },
    ]
    const run = (amount) => [0, 1, 2].map((count) => ({ steps: steps(amount).slice(0, count) }))
    expect(compare({ a: [run(4200), run(42)] }).list).toEqual([])
  })
})

test('an edit to a later message', () => {
  const run = (reminder) => [{ users: ['Hello'], says: 'Hi' }, { users: ['Hello', reminder] }]
  const { shown, expectUndone } = compare({ a: [run('Use cents.'), run('Use dollars.')] })
  expect(shown).toEqual([['Use cents.', 'Use dollars.']])
  expectUndone('a', run('Use dollars.')[1], run('Use cents.')[1])
})

test('retrieved text that differs in every case is one difference', () => {
  const run = (...docs) => [{ system: `Answer from these.\n${docs.join('\n')}` }]
  const { list } = compare({
    a: [run('Mugs break.', 'Tea is hot.'), run('Parcels ship daily', 'Nobody answers')],
    b: [run('Pots rust.'), run('Forks bend easily')],
    c: [run('Lids fit.'), run('Spoons shine brightly')],
  })
  expect(list.map(({ title }) => title)).toEqual(['text that differs from case to case'])
})

describe.each([
  [
    'Claude Code',
    '/v1/messages',
    (given) => {
      const { system, tools, settings, request_messages } = claudeCall(given)
      return { model: 'm', system, tools, ...settings, messages: request_messages }
    },
  ],
  ['Codex', '/v1/responses', codexBody],
])('%s in another workspace on another day', (_, path, bodyOf) => {
  const request = (given) => ({
    url: new URL(path, 'http://model.test'),
    method: 'POST',
    headers: new Headers({ 'content-type': 'application/json' }),
    body: JSON.stringify(bodyOf(given)),
  })
  const record = (given) => {
    const known = recognise(request(given))
    return {
      input: 1,
      turns: [],
      llm_calls: [
        blankLlmCall({ ...known.request, request_messages: known.request.messages, protocol: known.protocol.name }),
      ],
    }
  }
  const between = (old, current) =>
    new RunDifferences([{ caseId: 'a', old: record(old), current: record(current) }], [])

  test('has no difference', () => expect(between(ONE, OTHER).list).toEqual([]))

  test('has an edit and a result undone in a third workspace', () => {
    const before = ({ dir }) => ({ rules: `Write to ${dir}/out only.`, output: `${dir}/old.txt` })
    const after = { rules: 'Write to any folder.', output: 'nothing' }
    const found = between({ ...ONE, ...before(ONE) }, { ...OTHER, ...after })
    expect(found.list.map(({ factor }) => factor)).toEqual(['prompt', 'tool_result'])
    const third = { ...ONE, dir: '/tmp/runrecord-cccccc/workspace', id: '3' }
    const { body } = applyEdits(request({ ...third, ...after }), found.editsFor('a', [0, 1]))
    expect(body).toContain(before(third).rules)
    expect(body).toContain(before(third).output)
    expect(body).not.toMatch(/nothing|any folder|aaaaaa|bbbbbb/)
  })
})

test("a simulated user's words are no difference, and do not turn an edit of the prompt into one of the input", () => {
  const side = (system, said) => ({
    ...recordOf([{ system, users: [said] }], { protocol: 'anthropic', input: said }),
    turns: [{ input: said }],
    conversations: [{ user: 'simulated', first_turn: 0, turn_count: 1 }],
  })
  const pair = {
    caseId: 'a',
    old: side('Offer a refund first.', 'I want a refund'),
    current: side('Offer a voucher first.', 'No voucher please'),
  }
  const { list } = new RunDifferences([pair], [{ path: 'p.md', text: 'Offer a voucher first.' }])
  expect(list).toMatchObject([{ factor: 'prompt', location: 'p.md:1' }])
})
