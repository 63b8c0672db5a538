// Bundles the entry points into dist/. Every output sits in that one folder, so `new URL('./setup.js',
// import.meta.url)` holds in any chunk.
import { readFileSync, rmSync } from 'node:fs'
import { build } from 'esbuild'

// Entry points share chunks only with those that load into the same process. Split all together, they would make
// each worker open forty small files.
const GROUPS = [
  { index: 'src/index.ts', worker: 'src/fixture/worker.ts', suite: 'src/launch/suite.ts', judge: 'src/judge.ts' },
  { cli: 'src/cli/main.ts', 'agent-process': 'src/launch/agent-process.ts' },
]
const SINGLE_FILES = {
  plugin: 'src/plugin.ts',
  agent: 'src/agent.ts',
  store: 'src/store.ts',
  testing: 'src/testing.ts',
}
const shared = { bundle: true, outdir: 'dist', logLevel: 'warning' }
const node = { ...shared, platform: 'node', format: 'esm', target: 'node20', packages: 'external' }

rmSync('dist', { recursive: true, force: true })
await Promise.all([
  ...GROUPS.map((entryPoints) =>
    build({ ...node, entryPoints, splitting: true, chunkNames: `${Object.keys(entryPoints)[0]}-[name]-[hash]` }),
  ),
  build({ ...node, entryPoints: SINGLE_FILES }),
  // Vitest evaluates the setup file anew for each test file, so it stays apart from the shared chunks.
  build({ ...node, entryPoints: { setup: 'src/fixture/setup.ts' }, bundle: false }),
  build({
    ...shared,
    entryPoints: { 'report-ui': 'reporters/html/ui/main.tsx' },
    format: 'iife',
    target: 'es2022',
    minify: true,
    banner: { js: `/*! This includes Preact.\n${readFileSync('node_modules/preact/LICENSE', 'utf8')}*/` },
  }),
])
