import { join, resolve } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import { isModel } from '../judge/model.js'
import type { Launch } from '../launch/vitest.js'
import { SUITE_VARIABLE } from '../launch/vitest.js'
import { fromRoot } from '../paths/paths.js'
import { prepareRunsDir } from '../store/create-run.js'
import { IN_RUNS } from '../store/layout.js'
import { writeText } from '../store/write.js'
import { findAgent, findModule } from './agent-ref.js'
import { inputsOf } from './inputs.js'
import { checkModules } from './probe.js'
import { SUITE_FILE, type SuiteSpec } from './suite-spec.js'

/** As for the rows of a dataset. */
const DEFAULT_CONCURRENCY = 5

/** A suite with no test file, as the flags of `runrecord run` give it. */
export interface SuiteOptions {
  agent: string | undefined
  inputs?: string
  goal?: string
  graders?: string
  /** The model that grades each goal. */
  model?: string
  runsDir: string
  concurrency?: number
  continueOnError?: boolean
  /** Milliseconds for each input. */
  timeout?: number
  tools?: SuiteSpec['tools']
}

/** A suite that has been checked, and can be run any number of times. */
export interface PreparedSuite {
  /** For `launchVitest`. Add to `order` for one run: `plan.onlyCases`, `plan.promptOverrides` and so on. */
  launch: Required<Pick<Launch, 'order' | 'args'>>
  caseIds: string[]
}

function specOf(options: SuiteOptions): SuiteSpec {
  const { agent, inputs, goal, graders, model, continueOnError = true } = options
  if (!agent) throw new UserError('Name the agent: --agent <file>[:<export>].')
  if ((inputs === undefined) === (goal === undefined))
    throw new UserError('Give either --inputs <file|dir> or --goal <text>, and not both.')
  if (!(inputs ?? goal)?.trim()) throw new UserError(`--${goal === undefined ? 'inputs' : 'goal'} is empty.`)
  if (model !== undefined && !isModel(model))
    throw new UserError(`--judge-model needs anthropic:<id> or openai:<id>, not ${JSON.stringify(model)}.`)
  return {
    agent: findAgent(agent),
    source: inputs === undefined ? { goal: goal ?? '' } : { inputs },
    graders: graders === undefined ? null : findModule(graders, '--graders'),
    model: model ?? null,
    runsDir: fromRoot(process.cwd(), options.runsDir),
    concurrency: options.concurrency ?? (continueOnError ? DEFAULT_CONCURRENCY : 1),
    continueOnError,
    timeout: options.timeout,
    tools: options.tools,
  }
}

// Users keep this text, so every later release must take `configure`'s arguments. The command says where the package
// is, since an upgrade can move it.
const configText = (
  spec: SuiteSpec,
): string => `// Written by \`runrecord run\`. Resuming or re-scoring its runs needs this file.
export default async () => (await import(process.env.${SUITE_VARIABLE})).configure(${JSON.stringify(spec, null, 2)}, import.meta.url)
`

/**
 * Checks the inputs, the agent and the graders, and only then writes the suite's Vitest config. That stays in the
 * ignored folder of runs, where `resume` and `rescore` find it again, so there is nothing to clean up.
 */
export async function prepareSuite(options: SuiteOptions): Promise<PreparedSuite> {
  const spec = specOf(options)
  const inputs = inputsOf(spec)
  await checkModules(spec, inputs)

  const runsDir = resolve(options.runsDir)
  const folder = join(runsDir, IN_RUNS.suites)
  const text = configText(spec)
  const config = join(folder, `${sha256(text).slice(0, 16)}.config.mjs`)
  for (const dir of [runsDir, folder]) prepareRunsDir(dir)
  writeText(config, text)
  writeText(join(folder, SUITE_FILE), '// Stands for the inputs of `runrecord run`.\n')
  return {
    launch: {
      order: { options: { runsDir } },
      args: [`--root=${process.cwd()}`, `--config=${config}`, '--configLoader=native'],
    },
    caseIds: inputs.list.map(({ id }) => id),
  }
}
