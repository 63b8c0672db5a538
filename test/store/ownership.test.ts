import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import fastGlob from 'fast-glob'
import { expect, test } from 'vitest'
import * as layout from '../../src/store/layout.js'
import { repo } from '../support/project.js'

const outside = fastGlob
  .sync('{src,matchers,reporters}/**/*.{ts,tsx}', { cwd: repo, ignore: ['src/store/**', '**/node_modules/**'] })
  .map((file) => ({ file, code: readFileSync(join(repo, file), 'utf8').replace(/\/\*\*.*?\*\/|^\s*\/\/.*?$/gms, '') }))
const filesWith = (pattern) => outside.filter(({ code }) => pattern.test(code)).map(({ file }) => file)

/** A message may name a file in a sentence. A name that is a whole string, or a part of a path, is being used. */
function spelled(code) {
  const names = Object.values(layout).flatMap((table) => (typeof table === 'object' ? Object.values(table) : []))
  const paths = code.match(/(?<=['"`}])[^\s'"`{}]+(?=['"`]|\$\{)/g) ?? []
  // Folders such as "cases" and "steps" are also plain words, so they count only where a path is built.
  const joined = [...code.matchAll(/\b(?:join|resolve)\([^()]+?, '([\w-]+)'/g)].map(([, name]) => name)
  const parts = paths.flatMap((path) => path.split('/')).filter((part) => /\.|^_/.test(part))
  return [...parts, ...joined].filter((part) => names.includes(part))
}

test('only the store spells the name of a stored file', () => {
  expect(outside.length).toBeGreaterThan(200)
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is source text
  expect(spelled("join(dir, 'cases'); read(`${dir}/record.json`); say('It has no config.json.')")).toEqual([
    'record.json',
    'cases',
  ])
  expect(outside.flatMap(({ file, code }) => spelled(code).map((name) => `${file}: ${name}`))).toEqual([])
})

test('only the store takes credentials out, and only what it cleans is written', () => {
  expect(filesWith(/\bredact(?:Bytes|Reply)?\b|store\/redact/)).toEqual([])
  // The first hands a prompt to another process, exactly. The others change files of the user's own.
  expect(filesWith(/\bwriteAtomic\b/).sort()).toEqual([
    'src/boundary/briefings.ts',
    'src/cli/commands/init.ts',
    'src/optimize/write.ts',
    'src/promote/dataset-file.ts',
  ])
})
