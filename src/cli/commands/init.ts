import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { tryParse } from '../../json/raw.js'
import { readIfThere, writeAtomic } from '../../store/files.js'
import { defineCommand } from '../command.js'
import { addPlugin, FIRST_EVAL, NEW_CONFIG, PLUGIN_IMPORT } from '../first-files.js'

// In the order in which Vitest looks for them.
const CONFIGS = ['vitest', 'vite'].flatMap((tool) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((type) => `${tool}.config.${type}`),
)
const EVAL_FILE = 'eval/first.eval.test.ts'

interface InitStep {
  file: string
  did: 'created' | 'edited' | 'kept' | 'needs_edit'
}

function create(file: string, text: string): InitStep {
  if (existsSync(file)) return { file, did: 'kept' }
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, text, { flag: 'wx' })
  return { file, did: 'created' }
}

function configure(): InitStep {
  const file = CONFIGS.find((name) => existsSync(name))
  // `.mts` loads as a module whatever the package's type is.
  const isModule = Object(tryParse(readIfThere('package.json', 'utf8')?.trim() ?? '')).type === 'module'
  if (!file) return create(isModule ? 'vitest.config.ts' : 'vitest.config.mts', NEW_CONFIG)
  const text = readFileSync(file, 'utf8')
  if (text.includes('vitest-runrecord/plugin')) return { file, did: 'kept' }
  const edited = addPlugin(text)
  if (edited === undefined) return { file, did: 'needs_edit' }
  writeAtomic(file, edited)
  return { file, did: 'edited' }
}

const SAID: Record<InitStep['did'], (file: string) => string> = {
  created: (file) => `Created ${file}.`,
  edited: (file) => `Added evals() to the plugins of ${file}.`,
  kept: (file) => `Left ${file} as it is.`,
  needs_edit: (file) =>
    `Left ${file} as it is, since its shape is unusual. Add to it:\n\n  ${PLUGIN_IMPORT}\n  plugins: [evals()]\n`,
}

export default defineCommand({
  summary: 'Add the plugin to the Vitest config, and a first eval that runs offline',
  args: '',
  flags: {},
  async run() {
    const steps = [configure(), create(EVAL_FILE, FIRST_EVAL)]
    return {
      json: steps,
      text: [...steps.map(({ file, did }) => SAID[did](file)), 'Next: npx vitest --project evals'].join('\n'),
    }
  },
})
