import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { expect, inject, test } from 'vitest'
import { importsOfScript } from '../../src/process/script-imports.js'

const dir = mkdtempSync(join(inject('scratch'), 'imports-'))
for (const file of ['a.mjs', 'b.ts', 'c/index.js', 'tools.py', 'pkg/__init__.py', 'pkg/one.py', 'pkg/two.py']) {
  mkdirSync(dirname(join(dir, file)), { recursive: true })
  writeFileSync(join(dir, file), '')
}

test.for([
  ['main.mjs', "import { a } from './a.mjs'\nimport 'zod'\nimport './gone.js'", 'a.mjs'],
  ['main.ts', 'await import("./b.js"); require(\'./c\')', 'b.ts c/index.js'],
  ['main.py', 'import os, tools as t', 'tools.py'],
  ['main.py', 'from pkg import (\n  one,\n  name,\n)', 'pkg/__init__.py pkg/one.py'],
  ['pkg/one.py', 'from .two import x\nfrom tools import *', 'pkg/two.py tools.py'],
  ['main.sh', 'import tools', ''],
])('%s: %j', ([path, text, expected]) => {
  const found = importsOfScript(join(dir, path), text, join(dir, 'main.py'))
  expect([...new Set(found)].map((file) => relative(dir, file)).join(' ')).toBe(expected)
})
