import { join } from 'node:path'
import { variantsText } from '../../../reporters/terminal/variants.js'
import { UserError } from '../../errors/user-error.js'
import { checkSound, openSuite, runCandidate } from '../../optimize/candidate-run.js'
import { checkNotRubric, checkUsed, fileTarget, overridesOf } from '../../optimize/targets.js'
import { compareVariants, readVersion } from '../../optimize/variants.js'
import { newRunId, prepareRunsDir } from '../../store/create-run.js'
import { oneLine } from '../../text/format.js'
import { caseFlags, caseSourceOf } from '../case-flags.js'
import { defineCommand } from '../command.js'

const isEvalFile = (arg: string): boolean => /\.(?:eval|test)\.[cm]?[jt]sx?$/.test(arg)

export default defineCommand({
  summary: 'Run the suite once for each version of a prompt, and compare them',
  args: '[more versions...]',
  flags: {
    prompt: { value: 'file', help: 'The prompt that the cases read. As it is now, it is the baseline' },
    with: { value: 'file|git ref', multiple: true, help: 'Other versions of it' },
    ...caseFlags,
  },
  async run({ args, flags, runsDir }) {
    if (flags.prompt === undefined || flags.with.length === 0)
      throw new UserError(
        'Name a prompt and its versions: runrecord compare --prompt <file> --with <file or git ref>...',
      )
    const target = fileTarget(flags.prompt)
    const others = new Set([...flags.with, ...args.filter((arg) => !isEvalFile(arg))])
    const versions = [
      { version: target.name, text: target.text },
      ...[...others].map((version) => ({ version, text: readVersion(version, target.path) })),
    ]
    const suite = await openSuite(caseSourceOf(flags, args.filter(isEvalFile)), runsDir)
    prepareRunsDir(runsDir)
    const into = join(runsDir, '.compare', newRunId())

    const runs = []
    for (const [at, { version, text }] of versions.entries()) {
      const twin = versions.slice(0, at).find((one) => one.text === text)
      const note = twin ? `, which has the same text as ${twin.version}` : ''
      console.error(oneLine(`Running version ${at + 1} of ${versions.length}: ${version}${note}`, 400))
      const run = await runCandidate(suite, into, { overrides: overridesOf([target], [text]) })
      if (at === 0) {
        checkSound(run)
        checkUsed(run, target)
        checkNotRubric(run, target)
      }
      runs.push({ version, run })
    }
    const variants = compareVariants(runs)
    const failed = variants.some(({ problems }) => problems.length > 0)
    return { json: { prompt: target.name, variants }, text: variantsText(variants), failed }
  },
})
