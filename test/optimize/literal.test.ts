// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are source code
import { expect, test } from 'vitest'
import { callsOf, replaceLiteral } from '../../src/optimize/literal.js'
import { seeded } from '../support/random.js'

const textIn = (source) => new Function('optimizable', `return ${source}`)((_, text) => text)
const rewrite = (source, before, after) => replaceLiteral(source, callsOf(source, 'tone')[0], before, after)

test('any text survives being written in any kind of literal, and written over again', () => {
  const { int, pick } = seeded(8)
  const parts = [
    'a',
    "'",
    '"',
    '`',
    '\\',
    '${x}',
    '$',
    '{',
    '$&',
    '\n',
    '\r\n',
    '\r',
    '\0',
    '1',
    '\u2028',
    '😀',
    '\ud800',
    ')',
    '*/',
  ]
  const text = () => Array.from({ length: int(8) }, () => pick(parts)).join('')
  for (let round = 0; round < 300; round++) {
    const [quote, newline, first, second] = [pick(["'", '"', '`']), pick(['\n', '\r\n']), text(), text()]
    const once = rewrite(
      `optimizable(${newline}  "tone", // why${newline}  ${quote}old${quote},${newline})`,
      'old',
      first,
    )
    expect(textIn(once)).toBe(first)
    expect(textIn(rewrite(once, first, second))).toBe(second)
  }
})

test('escapes are read as JavaScript reads them, and a template keeps its lines', () => {
  const source = "optimizable('tone', '\\x41\\u0042\\u{1F600}\\q\\U0041\\\n!')"
  expect(rewrite(source, textIn(source), 'new')).toBe("optimizable('tone', 'new')")
  expect(rewrite("optimizable('tone', `a`)", 'a', 'one\n"two"')).toBe('optimizable(\'tone\', `one\n"two"`)')
})

test.each(["'a' + ''", '`a${""}`', 'text', "'a'.trim()", 'dedent`a`', "'other'"])('%s is refused', (argument) => {
  expect(rewrite(`optimizable('tone', ${argument})`, 'a', 'b')).toBeUndefined()
})

test('comments, other names and other functions are passed over', () => {
  const others =
    "// optimizable('tone', 'a')\n * optimizable('tone', 'a')\noptimizable('tones', 'a'); unoptimizable('tone', 'a')"
  expect(callsOf(others, 'tone')).toEqual([])
})
