import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import type { Plugin, ViteUserConfig } from 'vitest/config'
import type * as Footer from '../host/frameworks/footer.js'
import { flagValues, isProjectConfig } from '../host/vitest/config.js'
import { ownFile } from '../paths/paths.js'
import { attach, PROJECT } from './attach.js'
import { readLaunchOrder } from './launch-order.js'
import { type EvalsOptions, resolveOptions } from './options.js'
import { withRawOverrides } from './raw-overrides.js'

type TestConfig = NonNullable<ViteUserConfig['test']>
type Project = NonNullable<TestConfig['projects']>[number]
type InlineProject = Exclude<Project, string | Promise<unknown> | ((...args: never[]) => unknown)>

const DEFAULT_TIMEOUT_MS = 120_000
const SETUP_FILE = ownFile('setup.js')
const OUR_FILES = new RegExp(`${dirname(SETUP_FILE).replace(/[^\w/]/g, '\\$&')}/(?!setup\\.js)`)

const nameOf = (test: TestConfig | undefined): string | undefined =>
  typeof test?.name === 'object' ? test.name.label : test?.name
const isInline = (project: Project): project is InlineProject =>
  typeof project === 'object' && !(project instanceof Promise)

/** What the evals project needs before Vitest resolves it. The rest is set in `attach`. */
function projectConfig(test: TestConfig, { timeout }: EvalsOptions): void {
  test.testTimeout = Number(flagValues(/^--test-?timeout$/i)[0] ?? timeout ?? test.testTimeout ?? DEFAULT_TIMEOUT_MS)
  test.hookTimeout = Number(flagValues(/^--hook-?timeout$/i)[0] ?? timeout ?? test.hookTimeout ?? DEFAULT_TIMEOUT_MS)
  // An externalised setup file would register its hooks only for a worker's first file. The rest of the package is
  // left to Node even when it is linked, which spares Vite transforming it.
  const { inline = [], external = [] } = test.server?.deps ?? {}
  const deps = {
    ...test.server?.deps,
    inline: inline === true || [...inline, new RegExp(OUR_FILES.source.replace('?!', '?='))],
    external: [...external, OUR_FILES],
  }
  test.server = { ...test.server, deps }
}

/** A package that Vitest inlines never passes Node's loaders, which is where the others are hooked. */
function hookInlined(source: string, id: string): { code: string; map: null } | undefined {
  if (!id.includes('/node_modules/') || id === SETUP_FILE) return undefined
  const { footerFor, withFooter } = createRequire(import.meta.url)(ownFile('preload.cjs')) as typeof Footer
  const footer = footerFor(id)
  return footer ? { code: withFooter(source, footer), map: null } : undefined
}

/** The Vitest plugin. It adds the `evals` project, which only `vitest --project evals` runs, and its reporter. */
export function evals(given: EvalsOptions = {}): Plugin {
  const order = readLaunchOrder()
  const merged = Object.entries({ ...resolveOptions(given, process.env), ...order.options })
  const options: EvalsOptions = Object.fromEntries(merged.filter(([, value]) => value !== null && value !== undefined))
  // Vitest's resolved config holds the default reporter whether or not the user named it.
  let hasOwnReporter = flagValues(/^--reporter$/).length > 0
  const attacher = withRawOverrides(order, {
    name: 'vitest-runrecord:attach',
    configureVitest: ({ vitest }) => attach(vitest, { options, order, hasOwnReporter }, SETUP_FILE),
    transform: hookInlined,
  })
  return {
    ...attacher,
    name: 'vitest-runrecord',
    config(config) {
      config.test ??= {}
      const { test } = config
      hasOwnReporter ||= [test.reporters ?? []].flat().length > 0
      // Projects that extend the root load its plugins again. A user may also put the plugin in a project of their own.
      if (isProjectConfig(config)) {
        if (nameOf(test) === PROJECT) projectConfig(test, options)
        return
      }
      if (!test.projects && flagValues(/^--project$/).join() === PROJECT) {
        // No other project will run, so the root can be this one. Each project would load the config anew.
        Object.assign(test, { name: PROJECT, testTimeout: undefined, hookTimeout: undefined })
        return projectConfig(test, options)
      }
      const theirs =
        test.projects ?? (nameOf(test) === PROJECT ? [] : [{ extends: true, test: { name: nameOf(test) ?? 'unit' } }])
      const projects: Project[] = theirs.map((project) =>
        isInline(project) ? { ...project, plugins: [...(project.plugins ?? []), attacher] } : project,
      )
      let own = projects.filter(isInline).find((project) => nameOf(project.test) === PROJECT)
      if (!own) {
        own = { extends: true, plugins: [attacher], test: { name: PROJECT } }
        projects.push(own)
      }
      own.test = { ...own.test }
      projectConfig(own.test, options)
      test.projects = projects
    },
  }
}
