// What this machine knows about the promotions into one dataset. A hash can confirm a guess of a scrubbed value, so
// this stays beside the runs, out of git.
import { join } from 'node:path'
import { z } from 'zod'
import { sha256 } from '../json/hash.js'
import { fromRoot } from '../paths/paths.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { prepareRunsDir } from './create-run.js'
import { readChecked } from './files.js'
import { IN_RUNS } from './layout.js'
import { withLock } from './lock.js'
import { writeJson, writeText } from './write.js'

const promotionsSchema = z.object({
  /** The hash of each scrubbed value, and its stand-in. */
  stand_ins: z.record(z.string(), z.string()),
  /** The hash of each conversation before it was scrubbed, and the id that its row got. */
  conversations: z.record(z.string(), z.string()),
})

/** What earlier promotions into a dataset did. */
export type Promotions = z.infer<typeof promotionsSchema>

/** Gives `work` the earlier promotions into a dataset, to add to and `save`. Two of them never work at once. */
export function withPromotions<Result>(
  runsDir: string,
  dataset: string,
  work: (promotions: Promotions, save: () => void) => Result,
): Result {
  const folder = join(runsDir, IN_RUNS.promotions)
  const path = join(folder, `${sha256(fromRoot(runsDir, dataset)).slice(0, 16)}.json`)
  prepareRunsDir(runsDir)
  writeText(join(folder, '.gitignore'), '*\n')
  return withLock(path, () => {
    const data = readChecked(path, promotionsSchema) ?? { stand_ins: {}, conversations: {} }
    return work(data, () => writeJson(path, { format_version: FORMAT_VERSION, ...data }))
  })
}
