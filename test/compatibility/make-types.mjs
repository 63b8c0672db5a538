// Keeps the declarations of a build, without their comments, as those of a release:
// npm run build && node test/compatibility/make-types.mjs release-0.2
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import fastGlob from 'fast-glob'

const built = join(import.meta.dirname, '../../dist/types')
for (const file of fastGlob.sync('**/*.d.ts', { cwd: built })) {
  const path = join(import.meta.dirname, 'fixtures', process.argv[2], 'types', file)
  const text = readFileSync(join(built, file), 'utf8')
    .replace(/^ *\/\*\*[\s\S]*?\*\/\n/gm, '')
    // An addition to the module `vitest` would merge with today's.
    .replace("declare module 'vitest'", 'export declare namespace vitest')
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, text)
}
