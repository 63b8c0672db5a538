import { UserError } from '../../errors/user-error.js'
import { changeOf, pairsOf } from './pairs.js'
import { renamesOf, withRenames } from './renames.js'
import { type DiffSide, type GradedCase, TEST } from './side.js'
import type { Split } from './types.js'

const judgesOf = (side: DiffSide): string[] => [...side.graders.keys()].filter((name) => name !== TEST)
const firstTrial = (cases: Map<string, GradedCase> | undefined) => cases?.values().next().value?.trials[0]

/** Where the newer run's judges that changed can be loaded from or, if none changed, all of them. */
export function judgeRefs(before: DiffSide, after: DiffSide): string[] {
  const judges = judgesOf(after).map((name) => {
    const [old, current] = [firstTrial(before.graders.get(name)), firstTrial(after.graders.get(name))]
    const same = old?.grader_sha256 === current?.grader_sha256 && old?.judge?.model === current?.judge?.model
    return { ref: current?.judge?.prompt_ref, changed: old !== undefined && !same, shared: old !== undefined }
  })
  const changed = judges.filter((judge) => judge.changed)
  const wanted = changed.length > 0 ? changed : judges.filter((judge) => judge.shared || judges.length === 1)
  return [...new Set(wanted.flatMap(({ ref }) => ref ?? []))]
}

/** A side's verdicts under a judge. A side's only judge stands for it under any name, since judges get renamed. */
function under(side: DiffSide, grader: string, which: string): Map<string, GradedCase> {
  const names = judgesOf(side)
  const cases = side.graders.get(grader) ?? (names.length === 1 ? side.graders.get(names[0] as string) : undefined)
  if (cases) return cases
  const has = names.length > 0 ? `Its judges are ${names.join(', ')}: give --judge one of those` : 'It has no judge'
  throw new UserError(`The ${which} run has no verdicts of the judge "${grader}". ${has}.`)
}

/** Splits the change under each of `graders`, whose new verdicts on the older run's outputs `rescored` holds. */
export function splitChange(
  before: DiffSide,
  rescored: DiffSide,
  after: DiffSide,
  rescoreDir: string,
  graders: readonly string[],
): Split[] {
  const renames = renamesOf(before, after)
  return graders.map((grader) => {
    const [old, again, current] = [
      under(withRenames(before, renames), grader, 'older'),
      under(withRenames(rescored, renames), grader, 're-scored'),
      under(after, grader, 'newer'),
    ]
    // The shares add up only over the same cases. An outage during the re-score is no verdict of the new judge's.
    const failed = (id: string): boolean => again.get(id)?.verdict === 'ERROR' && old.get(id)?.verdict !== 'ERROR'
    const both = pairsOf(old, current)
    const total = both.filter(({ id }) => (again.get(id)?.verdict ?? 'SKIP') !== 'SKIP' && !failed(id))
    const between = new Map(total.map(({ id }) => [id, again.get(id) as GradedCase]))
    const [judge, agent] = [changeOf(pairsOf(old, between)), changeOf(pairsOf(between, current))]
    const isSameJudge = firstTrial(again)?.grader_sha256 === firstTrial(current)?.grader_sha256
    const left = both.length - total.length
    return {
      grader,
      rescore_dir: rescoreDir,
      total: changeOf(total),
      judge_share: judge,
      agent_share: agent,
      blames: judge.significant ? (agent.significant ? 'both' : 'judge') : agent.significant ? 'agent' : 'neither',
      warnings: [
        isSameJudge
          ? []
          : "This is not the judge that graded the newer run, so the agent's share includes their difference.",
        left > 0 ? `${left} of ${both.length} cases could not be graded again, and are left out.` : [],
      ].flat(),
    }
  })
}
