import { fileURLToPath } from 'node:url'
import { UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { shown } from '../options/check.js'
import { FUNCTION } from '../options/rules.js'
import { oneLine } from '../text/format.js'
import { type Definition, isJudge } from './definition.js'
import { codeJudge, modelJudge, scorerJudge } from './kinds.js'
import { COMMON, checkJudgeOptions, RUBRIC } from './options.js'
import { findRubric, readRubric } from './rubric-file.js'
import type { CodeJudgeOptions, Judge, ModelJudgeOptions, ScorerJudgeOptions } from './types.js'

/** The module that called `judge`. */
function callerFile(): string | undefined {
  const holder: { stack?: string } = {}
  Error.captureStackTrace(holder, judge)
  const file = /(file:\/\/\/.*?|(?:[A-Za-z]:)?[\\/].*?):\d+:\d+\)?$/.exec(holder.stack?.split('\n')[1] ?? '')?.[1]
  return file?.startsWith('file:') ? fileURLToPath(file) : file
}

/** Makes a judge from a function (`grade`), a model with a `rubric`, or an `autoevals` `scorer`. */
export function judge(options: CodeJudgeOptions | ModelJudgeOptions | ScorerJudgeOptions): Judge
/** Reads a model judge from a Markdown file, with its settings as front matter. `overrides` win over those. */
export function judge(path: string | URL, overrides?: Partial<Omit<ModelJudgeOptions, 'rubric'>>): Judge
export function judge(given: unknown, overrides?: object): Judge {
  if (typeof given === 'string' || given instanceof URL) return readRubric(findRubric(given, callerFile()), overrides)
  const fields = isObject(given) ? given : {}
  const place = typeof fields.name === 'string' ? `Judge "${oneLine(fields.name)}"` : 'judge()'
  const kinds = ['grade', 'rubric', 'scorer'].filter((key) => fields[key] !== undefined)
  if (kinds.length !== 1) {
    checkJudgeOptions(place, given, { ...RUBRIC, grade: FUNCTION, scorer: FUNCTION })
    throw new UserError(`${place}: give one of grade (a function), rubric (with a model) and scorer.`)
  }
  if (kinds[0] === 'rubric') {
    checkJudgeOptions(place, given, RUBRIC, ['name', 'model'])
    if (/^\S+\.md$/i.test(String(fields.rubric))) {
      throw new UserError(
        `${place}: rubric is the text itself. For a file, write judge(${shown(fields.rubric)}, { model }).`,
      )
    }
    return modelJudge(given as ModelJudgeOptions)
  }
  checkJudgeOptions(place, given, { ...COMMON, [kinds[0] as string]: FUNCTION }, ['name'])
  return kinds[0] === 'grade' ? codeJudge(given as CodeJudgeOptions) : scorerJudge(given as ScorerJudgeOptions)
}

/** The judge that a user gave, or that a rubric's path names. Anything else is a `UserError`. */
export function toJudge(given: unknown): Definition {
  if (isJudge(given)) return given
  if (typeof given === 'string' || given instanceof URL) return readRubric(findRubric(given))
  const fix = typeof given === 'function' ? 'Call a built-in judge, or wrap a function in judge({ name, grade }).' : ''
  throw new UserError(
    `Expected a judge made by judge(), or the path of a rubric file, not ${shown(given)}. ${fix}`.trim(),
  )
}
