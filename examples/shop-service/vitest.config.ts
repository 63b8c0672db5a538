import { defineConfig } from 'vitest/config'
import { evals } from 'vitest-runrecord/plugin'

export default defineConfig({ root: import.meta.dirname, plugins: [evals()] })
