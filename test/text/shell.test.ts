import { execaSync } from 'execa'
import { expect, test } from 'vitest'
import { shellCommand } from '../../src/text/shell.js'

test('bash reads each word back as it was', () => {
  const words = [
    '--case=a/b',
    '',
    "it's",
    '$(echo x) `echo y` $HOME',
    '~',
    '=a',
    '* ? {a,b} !!',
    "a\nb\t\x1b[2J\\'",
    'é\u202e😀',
  ]
  const command = shellCommand(['printf', '%s\\0', ...words])
  expect(execaSync('bash', ['-c', command]).stdout.split('\0').slice(0, -1)).toEqual(words)
  expect(command).not.toMatch(/[\p{Cc}\u202e]/u)
})
