import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, extname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { currentFile, noteUse, projectRoot } from '../attempt/eval-file.js'
import { UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { fromRoot } from '../paths/paths.js'
import { messageOf } from '../record/storable.js'
import { oneLine } from '../text/format.js'
import { placeOf, readTextFile } from '../text/read-file.js'
import type { Definition } from './definition.js'
import { modelJudge } from './kinds.js'
import { checkJudgeOptions, MODEL } from './options.js'
import type { ModelJudgeOptions } from './types.js'

/** Finds a rubric from the calling module, the eval file or the project's root. `./` reads as it does in an import. */
export function findRubric(path: string | URL, caller?: string): string {
  if (typeof path !== 'string') return fileURLToPath(path)
  const near = [caller, currentFile()].flatMap((file) => (file ? dirname(file) : []))
  const far = [projectRoot(), process.cwd()]
  const folders = /^\.\.?[\\/]/.test(path) ? [...near, ...far] : [...far, ...near]
  const tried = [...new Set(folders.map((folder) => resolve(folder, path)))]
  const found = tried.find((file) => existsSync(file))
  if (found) return found
  throw new UserError(`There is no rubric file "${oneLine(path)}". Tried ${oneLine(tried.join(' and '), 600)}.`)
}

function readSettings(source: string, path: string): Record<string, unknown> {
  const { parseDocument, isScalar } = createRequire(import.meta.url)('yaml') as typeof import('yaml')
  const document = parseDocument(source, { logLevel: 'silent' })
  const refuse = (problem: string, line = 1): UserError => new UserError(`${placeOf(path, line + 1)}: ${problem}`)
  const [error] = document.errors
  if (error)
    throw refuse(`the front matter is not valid YAML. ${error.message.split(' at line')[0]}.`, error.linePos?.[0].line)
  let settings: unknown
  try {
    settings = document.toJS() ?? {}
  } catch (thrown) {
    throw refuse(messageOf(thrown))
  }
  if (!isObject(settings)) throw refuse('the front matter must be settings such as "model: anthropic:<id>".')
  // As a number, version 1.10 would be version 1.1.
  const version = document.get('version', true)
  return isScalar(version) && typeof version.value === 'number' ? { ...settings, version: version.source } : settings
}

// The same file gives the same judge, so that its verdict can be reused within an attempt.
const known = new Map<string, { text: string; judge: Definition }>()

/** The judge in a Markdown file: front matter, then the rubric. `overrides` win over the front matter. */
export function readRubric(path: string, overrides?: object): Definition {
  const text = readTextFile(path, { maxBytes: 2 ** 20 }).replace(/\r\n?/g, '\n')
  noteUse(path, 'rubric')
  const cached = known.get(path)
  if (!overrides && cached?.text === text) return cached.judge

  const place = placeOf(path)
  const front = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text)
  if (!front && /^\s*---/.test(text)) throw new UserError(`${place}: the front matter has no closing "---" line.`)
  const rubric = text.slice(front?.[0].length).trim()
  if (rubric === '')
    throw new UserError(`${place} has no rubric. Write what passes and what fails below the front matter.`)
  const options = {
    name: basename(path, extname(path)),
    ...(front && readSettings(front[1] ?? '', path)),
    ...overrides,
  }
  checkJudgeOptions(place, options, MODEL, ['model'])
  const judge = modelJudge({ ...options, rubric } as ModelJudgeOptions, { ref: fromRoot(projectRoot(), path) })
  if (!overrides) known.set(path, { text, judge })
  return judge
}
