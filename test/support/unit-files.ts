import { existsSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'

const tests = join(import.meta.dirname, '..')
const SLOW_PACKAGES = /^(?:execa|node:child_process|playwright-core|@?langchain\b.*|@openai\/agents)$/
const SLOW_HELPERS = ['support/corpus.ts', 'support/random.ts'].map((path) => join(tests, path))

/**
 * A unit test starts no program, loads no large framework, reads no corpus and makes no random inputs. That shows in
 * its imports, and in those of its helpers: a scratch project needs `execa`, and a browser needs `playwright-core`.
 */
export function isUnitTest(file: string): boolean {
  const files = new Set([resolve(file)])
  for (const one of files) {
    for (const [, name] of readFileSync(one, 'utf8').matchAll(/(?:from |import\(|^import )'([^']+)'/gm)) {
      const path = join(dirname(one), name.replace(/\.js$/, '.ts'))
      if (SLOW_PACKAGES.test(name) || SLOW_HELPERS.includes(path)) return false
      if (name.startsWith('.') && path.startsWith(tests) && /\.(?:ts|mjs)$/.test(path) && existsSync(path))
        files.add(path)
    }
  }
  return true
}
