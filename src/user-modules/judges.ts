// Judges as the command line names them: a module or a rubric file, optionally `@<git ref>`.
import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { localSite } from '../boundary/local-site.js'
import { UserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import { toJudge } from '../judge/define.js'
import type { Definition } from '../judge/definition.js'
import { findRubric, readRubric } from '../judge/rubric-file.js'
import { runPlan } from '../plan/run-plan.js'
import { messageOf } from '../record/storable.js'
import { oneLine } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import { hookTransports } from '../transports/install.js'
import { copyAtRef } from './git-copy.js'
import { importUserModule } from './import.js'

/** A judge with the `<ref>` that named it, and a hash of its module's text if it came from one. */
export type NamedJudge = Definition & { ref: string; moduleSha256: string | null }

const MODULE = /\.[cm]?[jt]sx?$/

async function judgesIn(file: string): Promise<Definition[]> {
  if (!MODULE.test(file)) return [readRubric(file)]
  const exported = [(await importUserModule(file)).default ?? []].flat()
  if (exported.length === 0) {
    throw new UserError(`${placeOf(file)} has no judge as its default export. Write: export default judge({ ... })`)
  }
  const judges = exported.map((one) => toJudge(typeof one === 'string' ? findRubric(one, file) : one))
  const twice = judges.find((one, at) => judges.findIndex(({ name }) => name === one.name) < at)
  if (twice) throw new UserError(`${placeOf(file)} exports two judges named "${twice.name}". Rename one.`)
  return judges
}

async function named(file: string, ref: string, commit?: string): Promise<NamedJudge[]> {
  const judges = await judgesIn(file)
  const moduleSha256 = MODULE.test(file) ? sha256(readFileSync(file, 'utf8').replaceAll('\r\n', '\n')) : null
  return judges.map(({ rubric, ...judge }) => ({
    ...judge,
    rubric: rubric?.ref && commit ? { ...rubric, ref: `${rubric.ref}@${commit.slice(0, 12)}` } : rubric,
    ref,
    moduleSha256,
  }))
}

/** The judges that a `<ref>` names: one, or several if a module's default export is an array. */
export async function loadJudges(ref: string): Promise<NamedJudge[]> {
  // A client that the module builds keeps the `fetch` that it sees then.
  hookTransports(localSite(runPlan()))
  const [, path, version] = (!existsSync(ref) && /^(.+?\.\w+)@(.+)$/.exec(ref)) || []
  if (path === undefined || version === undefined) return named(resolve(ref), ref)

  const cwd = process.cwd()
  const { commit, copyOf } = copyAtRef(resolve(path), version, MODULE.test(path))
  const file = copyOf(resolve(path))
  // A file that the module reads by a relative path must be the commit's too.
  process.chdir(copyOf(cwd))
  try {
    return await named(file, ref, commit)
  } catch (error) {
    throw new UserError(`At ${oneLine(version)}: ${messageOf(error)}`)
  } finally {
    process.chdir(cwd)
  }
}

/** The one judge that a `<ref>` names. */
export async function loadJudge(ref: string): Promise<NamedJudge> {
  const [judge, ...more] = await loadJudges(ref)
  if (judge && more.length === 0) return judge
  throw new UserError(`${oneLine(ref)} exports ${more.length + 1} judges. Name a module that exports one.`)
}
