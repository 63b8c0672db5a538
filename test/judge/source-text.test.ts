// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the samples are source text
import { transformSync } from 'esbuild'
import { expect, test } from 'vitest'
import { sourceOf } from '../../src/judge/source-text.js'
import { faithful } from '../../src/judge.js'

test.each([
  ["r => r.split(' ').length", "r => r.split('').length"],
  ["r => r.includes(';')", "r => r.includes('')"],
  ['r => /no refund/.test(r)', 'r => /norefund/.test(r)'],
  ['r => r === `a ${r}`', 'r => r === `a${r}`'],
  ["r => r.includes('http://a')", "r => r.includes('http://b')"],
])('%s differs from %s', (one, other) => {
  expect(sourceOf(one)).not.toBe(sourceOf(other))
})

test.each([
  "r => {\n  // don't\n  const n = r.length / 2 // half\n  return n > 1 / 3 /* or so */\n}",
  "r=>/can't|[/\"]/.test(r)&&r.includes( 'a b' )",
  "r => ({ pass: r === 'it\\'s \"so\"', evidence: `got ${r+1} and ${ r.at(0) }`, })",
  "r => `all: ${r.map(x => `<${x}>`).join(', ')}.`",
  'r => `one\r\ntwo` + r',
])('a transform does not change %j', (source) => {
  expect(sourceOf(transformSync(`grade = ${source}`).code)).toBe(sourceOf(`grade = ${source}`))
})

test("a faithful judge's hash covers its sources", () => {
  const sources = [undefined, (record) => record.goal, (record) => record.input]
  expect(new Set(sources.map((sources) => faithful({ model: 'openai:a', sources }).sha256)).size).toBe(3)
})
