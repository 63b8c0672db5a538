import { chmodSync, mkdtempSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { checkNotRubric, fileTarget } from '../../src/optimize/targets.js'
import { writeTargets } from '../../src/optimize/write.js'
import { hashFile } from '../../src/plugin/sources.js'

const CODE = "optimizable('a', 'one')\noptimizable('b', `two`)\noptimizable('c', 'thr' + 'ee')\n"
const named = (name, text) => ({ name, text, path: null })

function setUp() {
  const dir = mkdtempSync(join(inject('scratch'), 'write-'))
  const [code, prompt, link] = ['code.ts', 'p.md', 'link.md'].map((name) => join(dir, name))
  writeFileSync(code, CODE)
  writeFileSync(prompt, '\ufeffold')
  symlinkSync(prompt, link)
  const sources = [{ as: 'code', path: code, sha256: hashFile(code) }]
  const run = { config: { vitest_args: [] }, sources: () => sources, cases: () => [] }
  const file = fileTarget(link)
  return { dir, code, prompt, file, run, write: (targets, texts) => writeTargets(targets, texts, run, dir) }
}

test('it writes through a link, keeps the mode and the byte-order mark, and edits one file twice', () => {
  const { dir, code, prompt, file, write } = setUp()
  chmodSync(prompt, 0o600)
  write([file, named('a', 'one'), named('b', 'two')], ['new', '1', '2'])
  expect([readFileSync(prompt, 'utf8'), statSync(prompt).mode & 0o777]).toEqual(['\ufeffnew', 0o600])
  expect(readFileSync(code, 'utf8')).toBe(CODE.replace('one', '1').replace('two', '2'))
  expect(readdirSync(dir)).toEqual(['code.ts', 'link.md', 'p.md'])
})

test('if one target is refused, none is written', () => {
  const { code, prompt, file, write } = setUp()
  expect(() => write([file, named('c', 'three')], ['new', '3'])).toThrow(/code\.ts:3: .* not one plain string literal/)
  expect(() => write([file, named('d', 'four')], ['new', '4'])).toThrow('stands in no place')
  writeFileSync(code, `${CODE}// edited`)
  expect(() => write([file, named('a', 'one')], ['new', '1'])).toThrow('code.ts has changed')
  expect(readFileSync(prompt, 'utf8')).toBe('\ufeffold')
  writeFileSync(prompt, 'edited')
  expect(() => write([file], ['new'])).toThrow('p.md has changed')
})

test("a judge's rubric is no target", () => {
  const { file, run } = setUp()
  const gradedBy = (judge_prompt) => ({ ...run, cases: () => [[{ gradings: [{ grader: 'kind', judge_prompt }] }]] })
  expect(() => checkNotRubric(gradedBy('old'), file)).toThrow('the rubric of judge "kind"')
  expect(() => checkNotRubric(gradedBy('other'), file)).not.toThrow()
})
