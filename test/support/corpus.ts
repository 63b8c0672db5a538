import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

/** Other people's recordings, read in place from beside the checkout. */
export const corpus = process.env.RUNRECORD_CORPUS ?? fileURLToPath(new URL('../../../shared/corpus', import.meta.url))
export const hasCorpus = existsSync(corpus)

if (!hasCorpus) {
  if (process.env.RUNRECORD_REQUIRE_ALL) throw new Error(`The corpus is required but missing: ${corpus}`)
  console.warn(`Skipping the corpus tests: ${corpus} is absent.`)
}
