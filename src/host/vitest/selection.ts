// How Vitest chose the files and tests of a run. Its public API shows the choice, but not what was left out.
import { resolve } from 'node:path'
import type { TestProject, TestSequencer, TestSpecification, Vitest } from 'vitest/node'
import { fromRoot, withSlashes } from '../../paths/paths.js'

type CliOptions = { dir?: string; sinceLastRun?: boolean }

/** The flags that Vitest was given. Vitest 5 keeps them on its config, and 4 on itself. */
export function cliOptionsOf(vitest: Vitest): CliOptions {
  return Reflect.get(vitest.config, 'cliOptions') ?? Reflect.get(vitest, '_cliOptions') ?? {}
}

/** Every file of a project, as if neither `--exclude` nor `--dir` had been given. Vitest merges both into the config. */
export async function allFilesOf(project: TestProject, runsDir: string): Promise<string[]> {
  const { vitest, config } = project
  const [excluded = [], { dir }] = [
    Reflect.get(vitest.config, 'cliExclude') as string[] | undefined,
    cliOptionsOf(vitest),
  ]
  if (excluded.length === 0 && !dir) return (await project.globTestFiles()).testFiles
  const cwd = resolve((!dir && config.dir) || config.root)
  const ignore = config.exclude.filter((glob, at) => !excluded.includes(glob) || config.exclude.includes(glob, at + 1))
  const { default: glob } = await import('fast-glob')
  const found = await glob(config.include, { cwd, dot: true, ignore: [...ignore, `${fromRoot(cwd, runsDir)}/**`] })
  return found.map((file) => withSlashes(resolve(cwd, file)))
}

/** Whether only some tests of a file were chosen: by line, id, name or tag, or by Vitest 5's `--last-failed`. */
export function picksTests(spec: TestSpecification): boolean {
  return Object.entries(spec).some(([key, value]) => /^test[A-Z]/.test(key) && !!value && value.length !== 0)
}

/** Adds files to those that `--changed` and `related` chose. `more` is given the others, and the paths that changed. */
export function widenChanged(
  vitest: Vitest,
  more: (others: TestSpecification[], changed: string[]) => TestSpecification[],
): void {
  type Filter = (specs: TestSpecification[]) => Promise<TestSpecification[]>
  const specifications: { filterTestsBySource?: Filter } | undefined = Reflect.get(vitest, 'specifications')
  const filter = specifications?.filterTestsBySource?.bind(specifications)
  if (!specifications || !filter) return
  specifications.filterTestsBySource = async (specs) => {
    const chosen = await filter(specs)
    const { related } = vitest.config
    const others = related ? specs.filter((spec) => !chosen.includes(spec)) : []
    return others.length > 0 ? [...chosen, ...more(others, related ?? [])] : chosen
  }
}

type Sharding = (specs: TestSpecification[]) => ReturnType<TestSequencer['shard']>

/** Puts `shard` over that of the user's sequencer, which it is given as `theirs`. */
export function replaceSharding(
  vitest: Vitest,
  shard: (all: TestSpecification[], theirs: Sharding) => ReturnType<Sharding>,
): void {
  const { config } = vitest
  const { passWithNoTests, sequence } = config
  const Theirs = sequence.sequencer
  // Vitest refuses more shards than files unless this is set. It asks just before it calls `shard`.
  config.passWithNoTests = true
  sequence.sequencer = class implements TestSequencer {
    readonly #theirs = new Theirs(vitest)
    readonly sort = this.#theirs.sort.bind(this.#theirs)

    shard(all: TestSpecification[]): ReturnType<Sharding> {
      config.passWithNoTests = passWithNoTests
      return shard(all, (specs) => this.#theirs.shard(specs))
    }
  }
}

/** In watch mode, runs a file again as if it had changed. */
export const rerun = (vitest: Vitest, file: string): void => vitest.watcher.onFileChange(file)

/** In watch mode, whether some files are about to run again. */
export const isRerunDue = (vitest: Vitest): boolean => vitest.watcher.changedTests.size > 0
