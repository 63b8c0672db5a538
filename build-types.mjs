// Writes the declarations of the entry points into dist/types.
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], { stdio: 'inherit' })

// tsc declares every module that the code imports. Most are named by no public type.
const { exports } = JSON.parse(readFileSync('package.json', 'utf8'))
const needed = new Set(Object.values(exports).flatMap(({ types }) => (types ? join(types) : [])))
for (const file of needed) {
  for (const [, path] of readFileSync(file, 'utf8').matchAll(/(?:from |import[ (])['"](\.[^'"]+)\.js['"]/g))
    needed.add(join(dirname(file), `${path}.d.ts`))
}
for (const name of readdirSync('dist/types', { recursive: true })) {
  if (name.endsWith('.d.ts') && !needed.has(join('dist/types', name))) rmSync(join('dist/types', name))
}
