// Bundles each entry point into dist/. A worker then opens a few files instead of a hundred, and every
// output sits in one folder, so `new URL('./setup.js', import.meta.url)` holds in any chunk.
import { existsSync, rmSync } from 'node:fs'
import { build } from 'esbuild'

const entryPoints = {
  index: 'src/index.ts',
  plugin: 'src/plugin.ts',
  agent: 'src/agent.ts',
  judge: 'src/judge.ts',
  store: 'src/store.ts',
  testing: 'src/testing.ts',
  cli: 'src/cli/main.ts',
  worker: 'src/fixture/worker.ts',
  suite: 'src/launch/suite.ts',
  'agent-process': 'src/launch/agent-process.ts',
}
const present = (entries) => Object.fromEntries(Object.entries(entries).filter(([, file]) => existsSync(file)))
const shared = { bundle: true, outdir: 'dist', logLevel: 'warning' }
const node = { ...shared, platform: 'node', format: 'esm', target: 'node20', packages: 'external' }

rmSync('dist', { recursive: true, force: true })
await Promise.all([
  build({ ...node, entryPoints: present(entryPoints), splitting: true, chunkNames: '[name]-[hash]' }),
  // Vitest evaluates the setup file anew for each test file, so it stays apart from the shared chunks.
  build({ ...node, entryPoints: present({ setup: 'src/fixture/setup.ts' }), bundle: false }),
  build({
    ...shared,
    entryPoints: present({ 'report-ui': 'reporters/html/ui/main.tsx' }),
    format: 'iife',
    target: 'es2022',
    minify: true,
  }),
])
