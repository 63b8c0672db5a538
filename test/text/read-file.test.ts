import { join } from 'node:path'
import { expect, test } from 'vitest'
import { prompt } from '../../src/agent.js'
import { readTextFile } from '../../src/text/read-file.js'
import { file, folder, refusal } from '../dataset/scratch.js'

const read = (path) => readTextFile(path, { maxBytes: 1024 })
const text = 'id,input\r\n1,Où 表 😀\r\n'
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 9\n`
const utf16 = (content) => Buffer.from(content, 'utf16le')
const bytes = (content) => Buffer.from(content, 'latin1')

test.each([
  ['UTF-8', text],
  ['UTF-8 with a BOM', `\ufeff${text}`],
  ['UTF-8 with two BOMs', `\ufeff\ufeff${text}`],
  ['UTF-16LE', utf16(text)],
  ['UTF-16LE with a BOM', utf16(`\ufeff${text}`)],
  ['UTF-16BE', utf16(text).swap16()],
  ['UTF-16BE with a BOM', utf16(`\ufeff${text}`).swap16()],
])('reads %s', (_, content) => {
  expect(read(file('a.csv', content))).toBe(text)
})

test('reads Windows-1252, with the characters that Latin-1 lacks', () => {
  expect(read(file('a.csv', bytes('caf\xe9 \x93\x805\x94 gr\xf6\xdfe')))).toBe('café “€5” größe')
})

test.each([
  ['a workbook', bytes('PK\x03\x04\x14\0'), 'Export the sheet as "CSV UTF-8"'],
  ['a binary', bytes('\x89PNG\0\0\0\0\0\0'), 'is not a text file'],
  ['a Git LFS pointer', POINTER, 'a.csv is a Git LFS pointer, not the file itself. Run `git lfs pull`.'],
  ['a stray NUL', `${'id,input\n'.repeat(20)}\0`, 'holds NUL bytes'],
  ['cut UTF-16', utf16('\ufeffabc').subarray(0, -1), 'cut short'],
  ['mixed encodings', bytes('caf\xc3\xa9\ncaf\xe9\n'), 'a.csv:2: the encoding'],
  ['Windows-1251', bytes('id\n\xef\xf0\xe8\xe2\xe5\xf2\n'), 'a.csv:2: the encoding'],
  ['Mac Roman', bytes('caf\x8e'), 'a.csv:1: the encoding'],
  ['a file past the limit', 'x'.repeat(2048), 'a.csv is 2 KB, over the limit of 1 KB'],
])('refuses %s', (_, content, message) => {
  expect(refusal(() => read(file('a.csv', content)))).toContain(message)
})

test('names a missing file and a folder', () => {
  expect(refusal(() => read(join(folder({}), 'a.csv')))).toBe('a.csv does not exist. Check the path.')
  expect(refusal(() => read(folder({})))).toContain('is a folder')
})

test('a prompt is read as any other file is', () => {
  expect(prompt(file('a.md', bytes('R\xe9ponds: 50 \x80\r\n')))).toBe('Réponds: 50 €\r\n')
  expect(prompt(file('a.md', utf16(`\ufeff${text}`).swap16()))).toBe(text)
  expect(() => prompt(file('a.md', POINTER))).toThrow('a.md is a Git LFS pointer')
  expect(() => prompt(file('a.md', bytes('ok\n\xef\xf0\xe8\xe2\xe5\xf2')))).toThrow('a.md:2: the encoding is not UTF-8')
})
