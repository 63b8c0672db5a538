import { join } from 'node:path'
import { writeVersionsPage } from '../../../reporters/html/versions.js'
import { variantsText } from '../../../reporters/terminal/variants.js'
import { compareVariants, readVersion } from '../../compare/variants.js'
import { combine, envChoices, modelChoices } from '../../compare/versions.js'
import { UserError } from '../../errors/user-error.js'
import { hashValue } from '../../json/hash.js'
import { checkSound, openSuite, runCandidate } from '../../optimize/candidate-run.js'
import { checkNotRubric, checkUsed, fileTarget, overridesOf } from '../../optimize/targets.js'
import { newRunId, prepareRunsDir } from '../../store/create-run.js'
import { oneLine } from '../../text/format.js'
import { caseFlags, caseSourceOf } from '../case-flags.js'
import { defineCommand } from '../command.js'

const isEvalFile = (arg: string): boolean => /\.(?:eval|test)\.[cm]?[jt]sx?$/.test(arg)
const isValue = (arg: string): boolean => arg.includes('=') || !isEvalFile(arg)

export default defineCommand({
  summary: 'Run the suite under several prompts, models or settings, and compare them',
  args: '[more versions...]',
  flags: {
    prompt: { value: 'file', help: 'The prompt that the cases read. As it is now, it is the baseline' },
    with: { value: 'file|git ref', multiple: true, help: 'Other versions of it' },
    model: {
      value: 'model...',
      multiple: true,
      greedy: true,
      help: "Models of the agent's provider, or old=new. The first is the baseline",
    },
    env: {
      value: 'NAME=value...',
      multiple: true,
      greedy: true,
      help: "Values of the agent's own variables. The first of each is the baseline",
    },
    ...caseFlags,
  },
  async run({ args, flags, runsDir }) {
    const [models, variables] = [modelChoices(flags.model.filter(isValue)), envChoices(flags.env.filter(isValue))]
    const others = new Set([...flags.with, ...args.filter((arg) => !isEvalFile(arg))])
    const isPromptMeant = flags.prompt !== undefined || others.size > 0 || models.length + variables.length === 0
    if (isPromptMeant && (flags.prompt === undefined || flags.with.length === 0))
      throw new UserError(
        'Name a prompt and its versions: runrecord compare --prompt <file> --with <file or git ref>...\n' +
          'Or name models or settings: runrecord compare --model <a> <b>, or --env NAME=<a> NAME=<b>',
      )
    const target = flags.prompt === undefined ? undefined : fileTarget(flags.prompt)
    const prompts = target
      ? [
          { name: target.name, text: target.text },
          ...[...others].map((name) => ({ name, text: readVersion(name, target.path) })),
        ].map(({ name, text }) => ({ name, overrides: overridesOf([target], [text]) }))
      : []
    const versions = combine([prompts, models, ...variables])
    const filters = [...args.filter(isEvalFile), ...[...flags.model, ...flags.env].filter((arg) => !isValue(arg))]
    const suite = await openSuite(caseSourceOf(flags, filters), runsDir)
    prepareRunsDir(runsDir)
    const into = join(runsDir, '.compare', newRunId())

    const runs = []
    const keys = versions.map(({ name, ...changes }) => hashValue(changes))
    for (const [at, version] of versions.entries()) {
      const { name, overrides, model, env } = version
      const twin = versions.slice(0, at).find((_, earlier) => keys[earlier] === keys[at])
      const note = twin ? `, which has the same text as ${twin.name}` : ''
      console.error(oneLine(`Running version ${at + 1} of ${versions.length}: ${name}${note}`, 400))
      const edits = model ? [{ kind: 'model', ...model } as const] : []
      const run = await runCandidate(suite, into, { overrides, edits, env, mayStopEarly: true })
      if (at === 0) checkSound(run)
      if (at === 0 && target) {
        checkUsed(run, target)
        checkNotRubric(run, target)
      }
      runs.push({ version, run })
    }
    const { variants, cases } = compareVariants(runs)
    const page = join(into, 'compare.html')
    writeVersionsPage(page, { variants, cases })
    const failed = variants.some(({ problems }) => problems.length > 0)
    return { json: { prompt: target?.name ?? null, variants, page }, text: variantsText(variants, page), failed }
  },
})
