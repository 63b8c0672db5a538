import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Plugin, ViteUserConfig } from 'vitest/config'
import type { Reporter } from 'vitest/node'
import { ownFile, withSlashes } from '../paths/paths.js'
import type { RunPlan } from '../plan/run-plan.js'
import { PROJECT } from '../plugin/attach.js'
import { evals } from '../plugin/evals.js'
import { messageOf } from '../record/storable.js'
import { RunReader } from '../store/open-run.js'
import { printable } from '../text/format.js'
import { type Inputs, inputsOf } from './inputs.js'
import { writeSuiteFiles } from './suite-files.js'
import { labelOf, PROVIDED, SUITE_FILE, type SuiteSpec } from './suite-spec.js'

const ENTRY = ownFile('suite-cases.js')
const slashed = (path: string): string => withSlashes(resolve(path))

/** The eval file imports the user's modules by name, which puts them and their own imports in the code hash. */
function evalFileText({ agent, graders }: SuiteSpec): string {
  const loader = (file: string | null): string => (file ? `() => import(${JSON.stringify(slashed(file))})` : 'null')
  return `import { declareInputs } from ${JSON.stringify(slashed(ENTRY))}
await declareInputs({ agent: ${loader(agent.file)}, graders: ${loader(graders)} })
`
}

/** Ctrl-C ends a run only as the process exits, so the suite's own files are written after that. */
function filesReporter(spec: SuiteSpec, inputs: Inputs): Reporter {
  return {
    onTestModuleQueued({ project }) {
      const { runrecord: plan } = project.getProvidedContext() as { runrecord?: RunPlan }
      process.once('exit', () => {
        try {
          if (plan) writeSuiteFiles(new RunReader(plan.runDir), labelOf(spec.agent), inputs.list)
        } catch (error) {
          console.error(`runrecord: ${printable(messageOf(error))}`)
        }
      })
    },
  }
}

/** The Vitest config of a suite with no test file. */
export function configure(spec: SuiteSpec, configUrl: string): ViteUserConfig {
  const folder = dirname(fileURLToPath(configUrl))
  const inputs = inputsOf(spec)
  const plugin: Plugin = {
    name: 'vitest-runrecord:suite',
    enforce: 'pre',
    load: (id) => (id.endsWith(`/${SUITE_FILE}`) ? evalFileText(spec) : undefined),
    configureVitest({ vitest, project }) {
      if (project.name === PROJECT) vitest.config.reporters.push(filesReporter(spec, inputs) as never)
    },
  }
  // Vitest 5 caches transforms by a file's text on disk, and the eval file's is the same for every agent.
  const uncached = { cache: false as const, fsModuleCache: false }
  const { concurrency, timeout, tools } = spec
  return {
    cacheDir: join(folder, '.vite'),
    css: { postcss: {} },
    resolve: { tsconfigPaths: true },
    plugins: [evals({ runsDir: resolve(spec.runsDir), include: [SUITE_FILE], concurrency, timeout, tools }), plugin],
    test: { name: PROJECT, dir: folder, ...uncached, provide: { [PROVIDED]: { spec, inputs } } },
  }
}
