// What the generated config and eval file of `runrecord run` import. They run in different processes, and each
// loads only its own half.
import type { ViteUserConfig } from 'vitest/config'
import type { Modules } from './suite-cases.js'
import type { SuiteSpec } from './suite-spec.js'

/** The suite's Vitest config. */
export async function configure(spec: SuiteSpec, configUrl: string): Promise<ViteUserConfig> {
  return (await import('./suite-config.js')).suiteConfig(spec, configUrl)
}

/** Declares a test for each input. */
export async function declareCases(modules: Modules): Promise<void> {
  await (await import('./suite-cases.js')).declareInputs(modules)
}
