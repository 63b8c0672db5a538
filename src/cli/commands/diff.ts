import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { diffMarkdown } from '../../../reporters/markdown/diff.js'
import { diffText } from '../../../reporters/terminal/diff.js'
import { sideOf } from '../../analysis/diff/side.js'
import { judgeRefs, splitChange } from '../../analysis/diff/split.js'
import type { Split } from '../../analysis/diff/types.js'
import { diffRuns } from '../../analysis/diff.js'
import { isUserError, UserError } from '../../errors/user-error.js'
import type { RunReader } from '../../store/open-run.js'
import { oneLine } from '../../text/format.js'
import { choiceFlag, defineCommand, numberFlag } from '../command.js'
import { findPair } from '../run-pair.js'

/** A stored path is from the project's root, and the command may be run in a folder below that. */
function locate(path: string): string {
  for (let folder = process.cwd(); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, path))) return join(folder, path)
  }
  return path
}

/** Grades the baseline's outputs with the newer run's judges, and splits the change under each. */
async function rescoreSplits(a: RunReader, b: RunReader, given: string | undefined): Promise<Split[]> {
  const [before, after] = [sideOf(a.allItems()), sideOf(b.allItems())]
  const unjudged = before.graders.size < 2 ? a : after.graders.size < 2 ? b : undefined
  if (unjudged)
    throw new UserError(`The run ${unjudged.id} has no judge's verdicts, so --rescore has nothing to split.`)
  const refs = given === undefined ? judgeRefs(before, after).map((ref) => locate(ref)) : [given]
  if (refs.length === 0) {
    throw new UserError(`The run ${b.id} names no file for its judge. Give it with --judge <module or rubric file>.`)
  }
  const { rescoreWithJudge } = await import('../../regrade/rescore-with-judge.js')
  const splits: Split[] = []
  for (const ref of refs) {
    console.error(oneLine(`Grading the outputs of ${a.id} with ${ref}`, 400))
    const rescored = await rescoreWithJudge(a, ref).catch((error) => {
      if (given !== undefined || !isUserError(error)) throw error
      throw new UserError(
        `${error.message}\nIf the judge is set up in code, export it from a module: --judge <module>.`,
      )
    })
    const graders = rescored.config.options.rescored_judges as string[]
    splits.push(...splitChange(before, sideOf(rescored.allItems()), after, rescored.dir, graders))
  }
  return splits
}

export default defineCommand({
  summary: 'Compare two runs (by default previous and latest), and say why the number moved',
  args: '[baseline] [run]',
  flags: {
    format: { value: 'text|markdown', help: 'Markdown is fit for a pull-request comment' },
    flips: { value: 'n', help: 'List this many flips in each direction (default 10)' },
    rescore: { help: "Grade the baseline's outputs with the new judge, and split the change between judge and agent" },
    judge: { value: 'ref', help: "With --rescore, the new judge (default: the newer run's rubric file)" },
  },
  async run({ args, flags, runsDir }) {
    const render = choiceFlag('format', flags.format, ['text', 'markdown']) === 'markdown' ? diffMarkdown : diffText
    const mostFlips = numberFlag('flips', flags.flips, { whole: true })
    if (flags.judge !== undefined && !flags.rescore) throw new UserError('--judge needs --rescore.')
    const [a, b] = findPair(args, runsDir)
    const diff = diffRuns(a, b, runsDir)
    if (flags.rescore) diff.splits = await rescoreSplits(a, b, flags.judge)
    return { json: diff, text: render(diff, mostFlips) }
  },
})
