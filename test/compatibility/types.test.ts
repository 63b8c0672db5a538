import { execa } from 'execa'
import { expect, test } from 'vitest'
import { repo } from '../support/project.js'

test("today's types offer all that each release's did", async () => {
  const tsc = ['node_modules/typescript/bin/tsc', '-p', 'test/compatibility/types']
  const { all, exitCode } = await execa(process.execPath, tsc, { cwd: repo, all: true, reject: false })
  expect({ all, exitCode }).toEqual({ all: '', exitCode: 0 })
})
