import { breachOf, readRules } from '../../matchers/rules.js'
import { didYouMean, UserError } from '../errors/user-error.js'
import type { RunRecord } from '../record/schema.js'
import { itemsOf } from '../store/items.js'
import type { Label } from '../store/review.js'
import { oneLine, plural } from '../text/format.js'
import { placeOf } from '../text/read-file.js'

/** A record, and the name of the run or file that it is from. */
export interface SourcedRecord {
  from: string
  record: RunRecord
}

/** Which conversations to promote. Each must fit all that is given, and one entry of each list. */
export interface PromotionFilter {
  cases: readonly string[]
  trial?: number
  /** The test or any judge that counts did not pass it. */
  failed: boolean
  judges: readonly string[]
  /** A file of rules of which it breaks one, or one of `ruleNames`. */
  rules?: string
  ruleNames: readonly string[]
  label?: Label['verdict']
}

function requireKnown(what: string, asked: readonly string[], known: ReadonlySet<string>, place: string): void {
  const unknown = asked.find((name) => !known.has(name))
  if (unknown === undefined) return
  const some = [...known].slice(0, 5).map((name) => `"${oneLine(name)}"`)
  const hint = didYouMean(unknown, known) || (some.length > 0 ? ` It has, for example, ${some.join(', ')}.` : '')
  throw new UserError(`${place} has no ${what} "${oneLine(unknown)}".${hint}`)
}

function ruleTest({ rules: file, ruleNames }: PromotionFilter): (record: RunRecord) => boolean {
  if (file === undefined && ruleNames.length > 0) throw new UserError('--rule needs its file too: --rules <file>.')
  if (file === undefined) return () => true
  const all = readRules(file)
  requireKnown('rule', ruleNames, new Set(all.map(({ name }) => name)), placeOf(file))
  const rules = all.filter(({ name }) => ruleNames.length === 0 || ruleNames.includes(name))
  return (record) => rules.some((rule) => breachOf(record, rule, file) !== null)
}

/** A trial with one `FAIL` among its labels is a failure, as the review page shows it. */
function labelOf(labels: readonly Label[], { case_id, trial }: RunRecord): Label['verdict'] | undefined {
  const own = labels.filter((label) => label.case_id === case_id && label.trial === trial)
  return (own.find(({ verdict }) => verdict === 'FAIL') ?? own[0])?.verdict
}

/** The candidates that fit. A name that nothing has, and a choice that nothing fits, are errors that name `source`. */
export function choose(
  candidates: Iterable<SourcedRecord>,
  choice: PromotionFilter,
  labels: readonly Label[],
  source: string,
): SourcedRecord[] {
  const breaksRule = ruleTest(choice)
  const [cases, judges] = [new Set<string>(), new Set<string>()]
  const chosen: SourcedRecord[] = []
  let count = 0
  for (const candidate of candidates) {
    const { record } = candidate
    if (record.status === 'skipped') continue
    count++
    cases.add(record.case_id)
    const items = itemsOf(record, null).filter((item) => !item.injection_probe)
    for (const { grader } of items) judges.add(grader)
    const fits =
      (choice.cases.length === 0 || choice.cases.includes(record.case_id)) &&
      record.trial === (choice.trial ?? record.trial) &&
      (!choice.failed ||
        record.status !== 'passed' ||
        items.some(({ verdict, advisory }) => verdict === 'FAIL' && !advisory)) &&
      (choice.judges.length === 0 ||
        items.some(({ grader, verdict }) => verdict === 'FAIL' && choice.judges.includes(grader))) &&
      (choice.label === undefined || labelOf(labels, record) === choice.label) &&
      breaksRule(record)
    if (fits) chosen.push(candidate)
  }
  if (count === 0) throw new UserError(`${source} has no records: its cases were skipped, pruned or never run.`)
  requireKnown('case', choice.cases, cases, source)
  requireKnown('judge', choice.judges, judges, source)
  if (chosen.length > 0) return chosen
  throw new UserError(
    `Of the ${plural(count, 'conversation')} in ${source}, none fits all the flags. Nothing was written.`,
  )
}
