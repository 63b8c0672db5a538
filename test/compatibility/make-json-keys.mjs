// Prints the keys of each command's `--json` for a built checkout of a release:
// node test/compatibility/make-json-keys.mjs <checkout> release-0.2 > test/compatibility/fixtures/release-0.2/json-keys.json
import { cpSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { execa } from 'execa'
import { keysByCommand, script } from './json-keys.mjs'

const release = resolve(process.argv[2])
const outer = realpathSync(mkdtempSync(join(tmpdir(), 'runrecord-keys-')))
const cwd = join(outer, 'project')
const installed = join(cwd, 'node_modules/vitest-runrecord')
symlinkSync(realpathSync(join(release, 'node_modules')), join(outer, 'node_modules'))
for (const part of ['package.json', 'dist']) cpSync(join(release, part), join(installed, part), { recursive: true })
writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }')

const { scriptedProvider } = await import(pathToFileURL(join(installed, 'dist/testing.js')))
const provider = await scriptedProvider(script)
const env = { PATH: process.env.PATH, MODEL_URL: provider.url }
const keys = await keysByCommand(process.argv[3], cwd, (args) =>
  execa(process.execPath, [join(installed, 'dist/cli.js'), ...args], { cwd, env, extendEnv: false, reject: false }),
)
await provider.close()
rmSync(outer, { recursive: true })

// A key with a type or with keys of its own needs no line by itself.
const shortened = (lines) => lines.filter((line) => !lines.some((other) => other.startsWith(`${line} `)))
const entries = Object.entries(keys).map(([line, lines]) => [line, shortened(lines)])
console.log(JSON.stringify(Object.fromEntries(entries), null, 2))
