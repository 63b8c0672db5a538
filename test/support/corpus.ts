import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

/** Other people's recordings, read in place from beside the checkout. */
export const corpus = process.env.RUNRECORD_CORPUS || fileURLToPath(new URL('../../../shared/corpus', import.meta.url))
export const hasCorpus = existsSync(corpus)

if (!hasCorpus) {
  if (process.env.RUNRECORD_CORPUS) throw new Error(`RUNRECORD_CORPUS names a folder that is missing: ${corpus}`)
  console.warn(`Skipping the corpus tests: ${corpus} is absent.`)
}
