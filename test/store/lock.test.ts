import { existsSync, mkdirSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { withLock } from '../../src/store/lock.js'
import { newRunsDir } from '../report/stored.js'

test('a lock that a killed process left is taken over, and an edit that throws gives it back', () => {
  const path = join(newRunsDir(), 'review.yaml')
  mkdirSync(`${path}.lock`, { recursive: true })
  utimesSync(`${path}.lock`, 0, 0)
  expect(withLock(path, () => existsSync(`${path}.lock`))).toBe(true)
  expect(() => withLock(path, () => JSON.parse('{'))).toThrow(SyntaxError)
  expect(existsSync(`${path}.lock`)).toBe(false)
})

test('a folder that cannot take the lock is named', () => {
  expect(() => withLock(join(newRunsDir(), 'review.yaml'), () => {})).toThrow(/^Cannot write .*review\.yaml/)
})
