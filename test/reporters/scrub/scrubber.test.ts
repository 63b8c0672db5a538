import { describe, expect, test } from 'vitest'
import { Scrubber } from '../../../reporters/scrub/scrubber.js'
import { userRule } from '../../../reporters/scrub/user-rule.js'
import { seeded } from '../../support/random.js'

function scrub(text, ...patterns) {
  const scrubber = new Scrubber(patterns)
  let result
  scrubber.settle(() => {
    result = scrubber.text(text)
  })
  return result
}

// Joined here, so that secret scanners pass over this file.
const KEY = ['sk', 'ant', 'api03', 'x1Y'.repeat(9)].join('-')
const pem = (word) => `-----${word} RSA PRIVATE KEY-----`

test.each([
  [`key ${KEY}.`, 'key __API_KEY_1__.'],
  [`AKIA${'Q7'.repeat(8)} ghp_${'a1'.repeat(18)} AIza${'b'.repeat(35)}`, '__API_KEY_1__ __API_KEY_2__ __API_KEY_3__'],
  [`a\n${pem('BEGIN')}\nMIIEow\nabc=\n${pem('END')}\nb`, 'a\n__PRIVATE_KEY_1__\nb'],
  [`${pem('BEGIN')}\n${'M'.repeat(64)}\n${'N'.repeat(30)}… cut`, '__PRIVATE_KEY_1__… cut'],
  ['t eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln t', 't __JWT_1__ t'],
  ['Authorization: Bearer abcdefghij', 'Authorization: Bearer __TOKEN_1__'],
  ['{"authorization":"Basic dXNlcjpwYXNzd29yZA=="}', '{"authorization":"Basic __TOKEN_1__"}'],
  ['postgres://app:p%40ss@db.example.com/x', 'postgres://app:__PASSWORD_1__@db.example.com/x'],
  ['smtp://ann@example.com:pw@mail.example.com', 'smtp://__EMAIL_1__:__PASSWORD_1__@mail.example.com'],
  ['DB_PASSWORD=hunter2x; later hunter2x', 'DB_PASSWORD=__SECRET_1__; later __SECRET_1__'],
  ['client_secret: "two words"', 'client_secret: "__SECRET_1__"'],
  ['mysql --password s3cret -u me', 'mysql --password __SECRET_1__ -u me'],
  ['["--api-key", "abc", "next"]', '["--api-key", "__SECRET_1__", "next"]'],
  ['My password is tr0ub4dor.', 'My password is __SECRET_1__.'],
  ['{"password": 123456, "n": 1.0}', '{"password": "__SECRET_1__", "n": 1.0}'],
  ['ann@example.com, bø+x@sub.example.no, ann@example.com.', '__EMAIL_1__, __EMAIL_2__, __EMAIL_1__.'],
  ['ann@example.com ?to=ann%40example.com', '__EMAIL_1__ ?to=__EMAIL_1__'],
  ['cut: {"a":"hi\\nann@example.com\\n', 'cut: {"a":"hi\\n__EMAIL_1__\\n'],
  ['cut: "{\\"password\\":\\"hunter2\\",', 'cut: "{\\"password\\":\\"__SECRET_1__\\",'],
  ['{"a":"ann\\u0040example.com","big":12345678901234567890}', '{"a":"__EMAIL_1__","big":12345678901234567890}'],
  [`\u001b[1m${KEY}\u001b[0m \u001b[31mann@example.com`, '\u001b[1m__API_KEY_1__\u001b[0m \u001b[31m__EMAIL_1__'],
  ['{"type":"stream_event","text":"ann@exa"}\n{"text":"ann@example.com"}\n', '{"text":"__EMAIL_1__"}\n'],
])('replaces %j', (text, expected) => {
  expect(scrub(text)).toBe(expected)
  expect(scrub(expected)).toBe(expected)
})

test.each([
  'The bearer instrument, task-management-system-overview and vitest@4.1.12. Basic information.',
  '{"max_tokens": 100, "input_tokens": 7, "password": null, "token": ""}',
  'https://example.com:8080/a?b=c password=$DB_PASSWORD if (token == x)',
])('leaves %j', (text) => expect(scrub(text)).toBe(text))

describe("the user's patterns", () => {
  test('take flags, pass over empty matches, and reach numbers and keys', () => {
    expect(scrub('Acme and ACME', '/acme/i', 'z*')).toBe('__PATTERN_1__ and __PATTERN_2__')
    expect(scrub('{"4111111111111111": 4111111111111111}', '\\d{16}')).toBe('{"__PATTERN_1__": "__PATTERN_1__"}')
    expect(scrub(`${'a '.repeat(9000)}Acme`, 'Acme')).toMatch(/ __PATTERN_1__$/)
  })

  test('leave nothing of matches that overlap', () => {
    expect(scrub('abcdef', 'abcd', 'cdef')).toBe('__PATTERN_1____PATTERN_2__')
  })

  test.each([
    ['(\\w+\\s?)+@', 60],
    ['(a|a){1,99}@', 60],
    ['\\w*\\w*\\w*\\w*@', 2000],
  ])('%s is stopped, though the text is short', (pattern, length) => {
    const rule = userRule(pattern, 3, 0.2)
    expect(() => rule('a'.repeat(length))).toThrow('--pattern number 3 did not get through one text')
  })

  test('are refused without being repeated', () => {
    expect(() => new Scrubber(['ok', 'hunter2('])).toThrow(
      /^--pattern number 2 is not a regular expression(?!.*hunter)/,
    )
    expect(() => new Scrubber([''])).toThrow('is empty')
  })
})

test('JSON stays JSON, and nothing planted survives, at any depth of quoting', () => {
  const random = seeded(7)
  for (let round = 0; round < 300; round++) {
    let text = `${random.text()} ${random.pick(['\n', '\t', '"'])}${KEY} ann@example.com ${random.text()}`
    for (let depth = 1 + random.int(4); depth > 0; depth--) text = JSON.stringify([random.json(), { inner: text }])
    const clean = scrub(text, random.pick(['"', '\\\\', '[{\\],]', '\\d+', 'null|true', '\\s']))
    expect(() => JSON.parse(clean)).not.toThrow()
    expect(clean).not.toMatch(/x1Y|ann@/)
  }
})

test('texts of 1 MB that tempt a pattern to backtrack come through', () => {
  const baits = ['a', 'a.', 'a@', '://a:', 'eyJ', 'sk-', 'token ', '%25', 'bearer ', '--a', '[']
  for (const bait of [...baits, pem('BEGIN')]) {
    expect(scrub(`${bait.repeat(2 ** 20 / bait.length)}\n\n. ann@example.com`)).toMatch(/__EMAIL_1__$/)
  }
})
