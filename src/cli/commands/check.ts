import { statSync } from 'node:fs'
import colors from 'picocolors'
import { breachOf, type Rule, readRules } from '../../../matchers/rules.js'
import { UserError } from '../../errors/user-error.js'
import { recordPath } from '../../record/location.js'
import type { RunRecord } from '../../record/schema.js'
import { findRun, isRun } from '../../store/find-runs.js'
import { finalAttempts } from '../../store/items.js'
import { readRecord } from '../../store/record-file.js'
import { attemptFoldersOf } from '../../store/walk.js'
import { oneLine, plural, printable } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { readTraces } from '../../traces/read.js'
import { defineCommand } from '../command.js'
import { recordsOfRun, storedRecordAt, traceIdFlag } from '../stored-record.js'

const SHOWN_A_RULE = 5

async function recordsAt(ref: string, runsDir: string, traceId: string | undefined): Promise<Iterable<RunRecord>> {
  const stats = statSync(ref, { throwIfNoEntry: false })
  const isFile = stats ? !stats.isDirectory() : /\.(?:jsonl?|ndjson|eval)$/i.test(ref)
  const stored = isFile ? storedRecordAt(ref) : undefined
  if (isFile && !stored) return readTraces(ref, traceId)
  if (traceId !== undefined) throw new UserError('--trace-id works only with a trace file.')
  if (stored) return [stored]
  const attempts = isRun(ref) ? [] : attemptFoldersOf(ref)
  if (attempts.length > 0) return finalAttempts(attempts.flatMap((folder) => readRecord(folder) ?? []))
  return recordsOfRun(findRun(ref, runsDir).dir)
}

function violationOf(record: RunRecord, rule: Rule, file: string) {
  const message = breachOf(record, rule, file)
  const { case_id, trial } = record
  return message === null ? [] : [{ case_id, trial, message, record: recordPath(record) ?? null }]
}

type RuleResult = { rule: Rule; violations: ReturnType<typeof violationOf> }

function linesOf({ rule, violations }: RuleResult, checked: number, file: string): string[] {
  if (violations.length === 0) return [`${colors.green('PASS')}  ${oneLine(rule.name)}`]
  const more = violations.length - SHOWN_A_RULE
  return [
    `${colors.red('FAIL')}  ${oneLine(rule.name)} (${placeOf(file, rule.line)}): ${violations.length} of ${checked}`,
    ...violations.slice(0, SHOWN_A_RULE).map(({ case_id, trial, message }, at) => {
      // The table of calls is shown once for a rule.
      const text = printable(at === 0 ? message : (message.split('\n\n')[0] ?? ''))
      return `${oneLine(case_id, 260)}${trial > 1 ? `, trial ${trial}` : ''}: ${text}`.replace(/^(?=.)/gm, '      ')
    }),
    ...(more > 0 ? [`      and ${more} more; --json lists them all`] : []),
    '',
  ]
}

export default defineCommand({
  summary: 'Check a run or a trace against a file of rules',
  args: '<run or trace>',
  flags: { rules: { value: 'file', help: 'The rules, as YAML or JSON' }, 'trace-id': traceIdFlag },
  async run({ args: [ref = ''], flags, runsDir }) {
    const file = flags.rules
    if (!file) throw new UserError('Name the rules: --rules <file>.')
    const results = readRules(file).map((rule): RuleResult => ({ rule, violations: [] }))
    let [checked, skipped] = [0, 0]
    for (const record of await recordsAt(ref, runsDir, flags['trace-id'])) {
      if (record.status === 'skipped') {
        skipped++
        continue
      }
      checked++
      for (const { rule, violations } of results) violations.push(...violationOf(record, rule, file))
    }
    if (checked === 0)
      throw new UserError(`${oneLine(ref, 260)} has no records to check: its cases were skipped, pruned or never run.`)

    const broken = results.filter(({ violations }) => violations.length > 0).length
    const rules = results.map(({ rule: { name, expect, not }, violations }) => {
      return { name, expect, not, passed: checked - violations.length, violations }
    })
    const total = `${results.length - broken} of ${plural(results.length, 'rule')} held on ${plural(checked, 'record')}`
    const lines = results.flatMap((result) => linesOf(result, checked, file))
    return {
      json: { pass: broken === 0, checked, skipped, rules },
      text: `${lines.join('\n').trimEnd()}\n\n${total}${skipped > 0 ? `; ${skipped} skipped` : ''}.`,
      failed: broken > 0,
    }
  },
})
