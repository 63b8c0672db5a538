import { countsLine, labelled, runSummary } from '../../../reporters/terminal/summary.js'
import { UserError } from '../../errors/user-error.js'
import { rescoreWithJudge } from '../../regrade/rescore-with-judge.js'
import { countsOf, itemsByCase } from '../../store/counts.js'
import { findRun } from '../../store/find-runs.js'
import type { RunReader } from '../../store/open-run.js'
import { caseVerdict, countVerdicts, TEST_GRADER } from '../../store/verdicts.js'
import { oneLine, percent, plural } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { type CliOutput, defineCommand, numberFlag } from '../command.js'
import { concurrencyFlag, concurrencyOf, exitWhenPrinted, signedPoints } from '../judge-commands.js'
import { compareJudges } from '../judge-shift.js'

function verdictsOf(
  run: RunReader,
  grader: string | undefined,
): Map<string, ReturnType<typeof caseVerdict>['verdict']> {
  const verdicts = new Map()
  for (const items of itemsByCase(run)) {
    const own = items.filter((item) => item.grader === grader && !item.injection_probe)
    if (own[0]) verdicts.set(own[0].item_id, caseVerdict(own).verdict)
  }
  return verdicts
}

/** One grader before and after. A judge with a new name is set against the run's only judge. */
function change(before: RunReader, after: RunReader, grader: string) {
  const earlier = Object.keys(before.result?.judges ?? {})
  const against = grader === TEST_GRADER || earlier.length !== 1 ? grader : earlier[0]
  const [old, fresh] = [verdictsOf(before, against), verdictsOf(after, grader)]
  const both = [...fresh].filter(([id, verdict]) => verdict !== 'SKIP' && (old.get(id) ?? 'SKIP') !== 'SKIP')
  const flips = (toPass: boolean): number =>
    both.filter(([id, verdict]) => (verdict === 'PASS') === toPass && (old.get(id) === 'PASS') !== toPass).length
  const from = old.size === 0 ? null : { grader: against, ...countVerdicts(old.values()) }
  const [fail_to_pass, pass_to_fail] = [flips(true), flips(false)]
  return { grader, from, to: countVerdicts(fresh.values()), paired: both.length, fail_to_pass, pass_to_fail }
}

function changeLines({ grader, from, to, paired, fail_to_pass, pass_to_fail }: ReturnType<typeof change>): string[] {
  const name = oneLine(from && from.grader !== grader ? `${from.grader} → ${grader}` : grader)
  if (from?.pass_rate == null || to.pass_rate === null) return [`${name}: ${percent(to.pass_rate)} (${countsLine(to)})`]
  const rates = `${name}: ${percent(from.pass_rate)} → ${percent(to.pass_rate)}`
  const flips = `${fail_to_pass} fail → pass, ${pass_to_fail} pass → fail`
  const shift = `${signedPoints((fail_to_pass - pass_to_fail) / (paired || 1))} points`
  // Rates over different cases differ even if no verdict does.
  const sameCases = [from, to].every(({ passed, failed, errored }) => passed + failed + errored === paired)
  if (sameCases) return [`${rates} (${shift}; ${countsLine(to)})`, flips]
  return [
    `${rates}, not over the same cases (${countsLine(to)})`,
    paired === 0
      ? 'No case was graded both times'
      : `${flips}: ${shift} over the ${plural(paired, 'case')} graded both times`,
  ]
}

function firstError(run: RunReader, graders: string[]): string | undefined {
  for (const { grader, verdict, item_id, evidence } of run.allItems()) {
    if (verdict === 'ERROR' && graders.includes(grader)) return oneLine(`${item_id}: ${evidence}`, 400)
  }
  return undefined
}

function report(before: RunReader, after: RunReader, graders: string[]): CliOutput {
  const changes = graders.map((grader) => change(before, after, grader))
  const { id: run_id, dir, result } = after
  const json = { run_id, dir, parent: before.id, cases: countsOf(after), changes, warnings: result?.warnings ?? [] }
  const text = labelled([
    ['Re-scored', changes.flatMap(changeLines)],
    ['First error', firstError(after, graders) ?? []],
  ])
  // A judge that gave no verdict at all is broken, and a script must notice.
  return { json, text, failed: changes.some(({ to }) => to.errored > 0 && to.passed + to.failed === 0) }
}

export default defineCommand({
  summary: 'Grade stored outputs again, with no call to the agent',
  args: '[run]',
  flags: {
    judge: { value: 'ref', help: "A module or a rubric file, optionally @<git ref> (default: today's eval files)" },
    'frozen-set': { value: 'name', help: 'Compare two judges on this frozen set, in place of a run' },
    from: { value: 'ref', help: 'With --frozen-set: the judge as it was' },
    to: { value: 'ref', help: 'With --frozen-set: the judge as it is to be' },
    'max-shift': { value: 'points', help: 'With --frozen-set: the shift in a rate that is allowed (default: 2.0)' },
    rationale: { value: 'text', help: 'With --frozen-set: record why this change of judge is accepted' },
    concurrency: concurrencyFlag,
  },
  async run({ args: [ref], flags, runsDir, json }) {
    const { judge, from, to, rationale, 'frozen-set': set } = flags
    const concurrency = concurrencyOf(flags.concurrency)
    if (set !== undefined) {
      if (ref !== undefined || judge !== undefined || from === undefined || to === undefined) {
        throw new UserError('--frozen-set takes --from <ref> and --to <ref>, and no run or --judge.')
      }
      if (rationale?.trim() === '') throw new UserError('--rationale is empty. Say why the shift is accepted.')
      const limit = (numberFlag('max-shift', flags['max-shift'], { max: 100 }) ?? 2) / 100
      return compareJudges({ set, from, to, limit, rationale, concurrency, runsDir }).finally(exitWhenPrinted)
    }
    const stray = (['from', 'to', 'max-shift', 'rationale'] as const).find((name) => flags[name] !== undefined)
    if (stray) throw new UserError(`--${stray} works only with --frozen-set <name>.`)
    if (ref === undefined) throw new UserError('Name a run, such as `latest`, or give --frozen-set <name>.')
    if (judge === undefined && flags.concurrency !== undefined)
      throw new UserError('--concurrency works only with --judge or --frozen-set. Eval files take it from evals().')
    const run = findRun(ref, runsDir)
    if (judge === undefined) {
      const { rescoreThroughVitest } = await import('../../launch/rescore.js')
      const after = await rescoreThroughVitest(run, { json })
      const output = report(run, after, [TEST_GRADER])
      if (countsOf(after).pass_rate !== null) return { ...output, failed: after.result?.exit_code !== 0 }
      const none = "No case was re-scored: today's eval files have none that this run's records can answer."
      return { ...output, text: `${output.text}\n${none} To grade its outputs, use --judge <ref>.`, failed: true }
    }
    const after = await rescoreWithJudge(run, judge, concurrency).finally(exitWhenPrinted)
    const output = report(run, after, after.config.options.rescored_judges as string[])
    return {
      ...output,
      text: [output.text, after.result ? runSummary(after.result, placeOf(after.dir)) : []].flat().join('\n'),
    }
  },
})
