// Bundles the entry points into dist/. Every output sits in that one folder, so `new URL('./setup.js',
// import.meta.url)` holds in any chunk.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import * as esbuild from 'esbuild'
import * as rolldown from 'rolldown'

// Entry points share chunks only with those that load into the same process, since each file slows the start.
// That is also why Rolldown bundles them: it makes half as many chunks as esbuild.
const GROUPS = [
  {
    index: 'src/index.ts',
    worker: 'src/fixture/worker.ts',
    judge: 'src/judge.ts',
    'suite-cases': 'src/input-suite/suite-cases.ts',
  },
  { cli: 'src/cli/main.ts', 'agent-process': 'src/input-suite/agent-process.ts' },
  { plugin: 'src/plugin.ts', 'suite-config': 'src/input-suite/suite-config.ts' },
  { agent: 'src/agent.ts' },
  { store: 'src/store.ts' },
  { testing: 'src/testing.ts' },
]

const { dependencies, devDependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
const installed = Object.keys({ ...dependencies, ...peerDependencies })
// Of other packages, the part in use is bundled. Whole, they would add 2.5 MB to an install.
const isInstalled = (id) => !id.startsWith('zod/') && installed.some((name) => id === name || id.startsWith(`${name}/`))

// Installed, zod takes four times as long to load. `/store` exports schemas, so it has to use the user's copy.
const isInstalledButZod = (id) => id !== 'zod' && isInstalled(id)

// Workers and the plugin may read no stored file, so they load the check of one, and zod with it, on first use.
const lateShape = {
  name: 'late-shape',
  load: {
    filter: { id: /src[\\/]store[\\/]shape\.ts$/ },
    handler: () => `import { createRequire } from 'node:module'
export const validationError = (...args) => createRequire(import.meta.url)('./shape.cjs').validationError(...args)`,
  },
}

// These are loaded by `require` on first use. Each is one file, which all entry points share.
const LATE_PACKAGES = ['yaml', '@cfworker/json-schema', 'csv-parse/sync', 'jsonc-parser']
const fileOf = (name) => `${name.replace('@', '').replace('/', '-')}.cjs`
const latePackages = {
  name: 'late-packages',
  resolveId: {
    filter: { id: new RegExp(`^(?:${LATE_PACKAGES.join('|')})$`) },
    handler: (name) => ({ id: `./${fileOf(name)}`, external: true }),
  },
  renderChunk: (code) =>
    code.replace(/(?<=import\.meta\.url\)\(")[^"]+/g, (name) => {
      if (LATE_PACKAGES.includes(name)) return `./${fileOf(name)}`
      if (name in devDependencies && !isInstalled(name)) throw new Error(`Add ${name} to LATE_PACKAGES.`)
      return name
    }),
}

// A chunk may import from such a file, and Node finds only the exports that a CommonJS file names one by one.
async function namedExportsOf(name) {
  const names = Object.keys(await import(name)).filter((key) => !/^(?:default|module\.exports|__esModule)$/.test(key))
  return {
    name: 'named-exports',
    resolveId: { filter: { id: /^entry$/ }, handler: () => '\0entry' },
    load: { filter: { id: /^\0entry$/ }, handler: () => `export { ${names} } from '${name}'` },
  }
}

// Node prints the whole line of an uncaught error, and a minified file is one line.
const statementPerLine = {
  name: 'statement-per-line',
  generateBundle(_, chunks) {
    for (const chunk of Object.values(chunks)) {
      const ends = this.parse(chunk.code).body.map(({ end }) => end)
      chunk.code = ends.map((end, at) => `${chunk.code.slice(ends[at - 1], end)}\n`).join('')
    }
  },
}

const bundle = (input, external, output, plugins = [latePackages]) =>
  rolldown.build({
    input,
    external,
    plugins: [...plugins, input.worker || input.plugin || input.preload ? lateShape : [], statementPerLine],
    platform: 'node',
    checks: { pluginTimings: false },
    // The `main` of jsonc-parser is UMD, whose imports a bundler cannot follow.
    resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
    preserveEntrySignatures: 'allow-extension',
    output: {
      dir: 'dist',
      comments: false,
      chunkFileNames: `${Object.keys(input)[0]}-[name]-[hash].js`,
      // Functions and classes keep their names, for stack traces.
      minify: { compress: false, mangle: { keepNames: true }, codegen: { removeWhitespace: true, asciiOnly: true } },
      ...output,
    },
  })

rmSync('dist', { recursive: true, force: true })
const built = await Promise.all([
  ...GROUPS.map((input) => bundle(input, input.store ? isInstalled : isInstalledButZod)),
  bundle({ shape: 'src/store/shape.ts' }, [], { format: 'cjs', entryFileNames: '[name].cjs' }),
  ...LATE_PACKAGES.map(async (name) =>
    bundle({ name: 'entry' }, [], { format: 'cjs', entryFileNames: fileOf(name) }, [await namedExportsOf(name)]),
  ),
  // One CommonJS file, which any Node can load with `--require`.
  bundle({ preload: 'src/preload.ts' }, [], { format: 'cjs', entryFileNames: '[name].cjs', codeSplitting: false }),
  // Vitest evaluates the setup file anew for each test file, so it stays apart from the shared chunks.
  bundle({ setup: 'src/fixture/setup.ts' }, ['./worker.js']),
  esbuild.build({
    entryPoints: { 'report-ui': 'reporters/html/ui/main.tsx' },
    outdir: 'dist',
    bundle: true,
    format: 'iife',
    target: 'es2022',
    minify: true,
    logLevel: 'warning',
    banner: { js: `/*! This includes Preact.\n${readFileSync('node_modules/preact/LICENSE', 'utf8')}*/` },
  }),
])
chmodSync('dist/cli.js', 0o755)

const modules = built.flatMap(({ output = [] }) => output.flatMap((chunk) => chunk.moduleIds))
const bundled = new Set(modules.flatMap((id) => /.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(id)?.[1] ?? []))
function licenceOf(folder) {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name))
  const { license, author } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
  return file
    ? readFileSync(`${folder}/${file}`, 'utf8')
    : `Copyright ${author}, under https://spdx.org/licenses/${license}.html\n`
}
const notices = [...bundled].sort().map((name) => `# ${name}\n\n${licenceOf(`node_modules/${name}`)}`)
writeFileSync('dist/LICENSES.md', `Parts of these packages are bundled here.\n\n${notices.join('\n')}`)
