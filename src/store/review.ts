// `review.yaml`: a person's labels and comments. People also edit it, so every scalar is read as the text that was
// typed, and a save changes the document in place, which keeps their comments and their own fields.

import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type * as Yaml from 'yaml'
import { didYouMean, UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { messageOf } from '../record/storable.js'
import { escapedForYaml } from '../text/escapes.js'
import { oneLine } from '../text/format.js'
import { placeOf, readTextFile } from '../text/read-file.js'
import { checkVersion } from './files.js'
import { isConflict, itemKey } from './labels.js'
import { IN_RUN } from './layout.js'
import { withLock } from './lock.js'
import { TEST_GRADER } from './verdicts.js'
import { writeText } from './write.js'

/** A person's verdict on one item. On the `test` item it is their verdict on the trial as a whole. */
export interface Label {
  case_id: string
  trial: number
  grader: string
  verdict: 'PASS' | 'FAIL'
}

/** A run's `review.yaml`. */
export interface Review {
  format_version: number
  run_id: string | null
  reviewer: string | null
  /** Cases with a label or an entry in `feedback`, and cases with a comment. */
  reviewed_cases: number
  feedback_cases: number
  /** Case id to comment. An empty one means that the case is acceptable. */
  feedback: Record<string, string>
  labels: Label[]
}

/** One edit: a label set, or with a null verdict removed; or a case's comment, which was `base` when the edit began. */
export type ReviewChange =
  (Omit<Label, 'verdict'> & { verdict: Label['verdict'] | null }) | { case_id: string; comment: string; base?: string }

/** People may add fields of their own, but a near miss of one of these would lose what it holds. */
const FIELDS = ['format_version', 'feedback', 'labels']
const LABEL_FIELDS = ['case_id', 'trial', 'grader', 'verdict']
const yaml = () => createRequire(import.meta.url)('yaml') as typeof Yaml
const reviewPath = (runDir: string): string => join(runDir, IN_RUN.review)

/** The library's messages name a rule of its grammar, which is seldom what the writer did wrong. */
function hintFor(text: string): string {
  if (/^```/m.test(text)) return 'Remove the Markdown fence.'
  if (/(?::|^ *-)\xa0/m.test(text)) return 'A no-break space stands after ":" or "-". Use an ordinary space.'
  return 'Indent with spaces, and quote text that holds ": ".'
}

function parse(text: string, path: string): { document: Yaml.Document; review: Review } {
  const { parseDocument, LineCounter, isNode, visit } = yaml()
  const lineCounter = new LineCounter()
  const document = parseDocument(text, { schema: 'failsafe', prettyErrors: false, logLevel: 'error', lineCounter })
  const refuse = (at: unknown[] | number | undefined, problem: string): UserError => {
    const node = Array.isArray(at) ? document.getIn(at, true) : undefined
    const offset = Array.isArray(at) ? (isNode(node) ? node.range?.[0] : undefined) : at
    const place = placeOf(path, offset === undefined ? null : lineCounter.linePos(offset).line)
    return new UserError(`${place}: ${problem} The file was left as it is.`)
  }
  const [error] = document.errors
  if (error) throw refuse(error.pos[0], `invalid YAML (${oneLine(error.message)}). ${hintFor(text)}`)
  visit(document, {
    Scalar(key, node) {
      if (node.type !== 'PLAIN') return
      if (/^ #\d/.test(text.slice(node.range?.[1]).slice(0, 3)))
        throw refuse(node.range?.[0], '" #" starts a comment and cuts this text short. Quote the text.')
      if (/^(?:~|null|Null|NULL)$/.test(String(node.value)) && key === 'value') node.value = ''
    },
  })
  let root: unknown
  try {
    root = document.toJS() || {}
  } catch (cause) {
    throw refuse(undefined, `invalid YAML (${oneLine(messageOf(cause))}).`)
  }
  if (!isObject(root)) throw refuse(0, 'a review is a mapping with `feedback` and `labels`.')
  // agent-eval-harness writes the same file without a version.
  const version = root.format_version ? Number(root.format_version) : FORMAT_VERSION
  if (!Number.isInteger(version)) throw refuse(['format_version'], '`format_version` must be a whole number.')
  checkVersion(version, placeOf(path))
  const checkSpelling = (fields: object, known: string[], at: unknown[]): void => {
    for (const name of Object.keys(fields).filter((one) => !known.includes(one))) {
      const hint = didYouMean(
        name,
        known.filter((one) => !(one in fields)),
      )
      if (hint) throw refuse([...at, name], `unknown field "${oneLine(name)}".${hint}`)
    }
  }
  const { feedback_cases, ...named } = root
  checkSpelling(named, FIELDS, [])

  const feedback = root.feedback || {}
  if (!isObject(feedback)) throw refuse(['feedback'], '`feedback` must map each case id to a comment.')
  for (const [id, comment] of Object.entries(feedback)) {
    if (typeof comment !== 'string')
      throw refuse(['feedback', id], `the comment on "${oneLine(id)}" must be text. Quote it.`)
  }
  const listed = root.labels || []
  if (!Array.isArray(listed)) throw refuse(['labels'], '`labels` must be a list. Start each label with "-".')
  const seen = new Set<string>()
  const labels = listed.map((fields: unknown, index): Label => {
    const at = ['labels', index]
    if (!isObject(fields)) throw refuse(at, 'a label needs `case_id` and `verdict`.')
    checkSpelling(fields, LABEL_FIELDS, at)
    if ('<<' in fields) throw refuse(at, '"<<" is not supported. Write the fields out.')
    if ('judge' in fields && !fields.grader) throw refuse(at, 'a label names its judge in `grader`.')
    const [case_id, grader, trial] = [fields.case_id, fields.grader || TEST_GRADER, Number(fields.trial || 1)]
    const verdict = String(fields.verdict).trim().toUpperCase()
    if (typeof case_id !== 'string' || typeof grader !== 'string')
      throw refuse(at, 'a label needs `case_id`, and it and `grader` must be text.')
    if (!Number.isInteger(trial) || trial < 1) throw refuse([...at, 'trial'], '`trial` must be a whole number from 1.')
    if (verdict !== 'PASS' && verdict !== 'FAIL') throw refuse(at, "a label's `verdict` must be PASS or FAIL.")
    const label = { case_id, trial, grader, verdict } as const
    if (seen.has(itemKey(label))) throw refuse(at, `this item of "${oneLine(case_id)}" is labelled twice. Remove one.`)
    seen.add(itemKey(label))
    return label
  })
  const comments = feedback as Review['feedback']
  const word = (value: unknown): string | null => (typeof value === 'string' && value !== '' ? value : null)
  const review: Review = {
    format_version: version,
    run_id: word(root.run_id),
    reviewer: word(root.reviewer),
    reviewed_cases: new Set([...Object.keys(comments), ...labels.map((label) => label.case_id)]).size,
    feedback_cases: Object.values(comments).filter((comment) => comment.trim() !== '').length,
    feedback: comments,
    labels,
  }
  return { document, review }
}

const textOf = (path: string): string => readTextFile(path, { maxBytes: 64 * 2 ** 20 }).replace(/\r\n?/g, '\n')

/** A run's review; undefined if it has none. A damaged file, or one of a newer version, is a `UserError`. */
export function readReview(runDir: string): Review | undefined {
  const path = reviewPath(runDir)
  return existsSync(path) ? parse(textOf(path), path).review : undefined
}

/**
 * Applies one edit to a run's review, atomically, and gives the result. A file that cannot be read is left alone, and
 * so is a comment that someone else changed meanwhile.
 */
export function saveReview(run: { id: string; dir: string }, change: ReviewChange, reviewer: string): Review {
  return withLock(reviewPath(run.dir), () => editReview(run, change, reviewer))
}

function editReview(run: { id: string; dir: string }, change: ReviewChange, reviewer: string): Review {
  const { Scalar, isMap, isSeq, YAMLMap, YAMLSeq } = yaml()
  const path = reviewPath(run.dir)
  const { document, review } = parse(existsSync(path) ? textOf(path) : '', path)
  if (isConflict(review, change))
    throw new UserError(`The comment on "${oneLine(change.case_id)}" was changed elsewhere, and was left as it is.`)
  // Quoted, or another reader would take the id `007` for a number and the comment `no` for false.
  const quoted = (text: string) => Object.assign(new Scalar(text), { type: Scalar.QUOTE_DOUBLE })
  const labelNode = ({ case_id, trial, grader, verdict }: Label) =>
    document.createNode({ case_id: quoted(case_id), trial: String(trial), grader: quoted(grader), verdict })
  if (!isMap(document.contents)) document.contents = new YAMLMap(document.schema)
  document.set('format_version', String(FORMAT_VERSION))
  document.set('run_id', quoted(run.id))
  document.set('reviewer', quoted(review.reviewer ?? reviewer))
  for (const count of ['reviewed_cases', 'feedback_cases']) document.set(count, '0')

  let [feedback, labels] = [document.get('feedback'), document.get('labels')] as [Yaml.YAMLMap, Yaml.YAMLSeq]
  if (!isMap(feedback as unknown) || feedback.items.length === 0) {
    feedback = new YAMLMap(document.schema)
    for (const [id, comment] of Object.entries(review.feedback)) feedback.set(quoted(id), quoted(comment))
    document.set('feedback', feedback)
  }
  if (!isSeq(labels as unknown) || labels.items.length === 0) {
    labels = Object.assign(new YAMLSeq(document.schema), { items: review.labels.map(labelNode) })
    document.set('labels', labels)
  }

  const { case_id } = change
  if ('verdict' in change) {
    const found = review.labels.findIndex((label) => itemKey(label) === itemKey(change))
    const fresh = change.verdict === null ? [] : [{ ...change, verdict: change.verdict }]
    const [at, node] = [found === -1 ? labels.items.length : found, labels.items[found]]
    if (isMap(node) && change.verdict !== null) node.set('verdict', change.verdict)
    else labels.items.splice(at, 1, ...fresh.map(labelNode))
    review.labels.splice(at, 1, ...fresh)
  }
  const before = Object.hasOwn(review.feedback, case_id) ? review.feedback[case_id] : undefined
  const comment = 'comment' in change ? change.comment.trim() : (before ?? '')
  const own = review.labels.filter((label) => label.case_id === case_id)
  // An empty comment means acceptable, so only a case whose labels all pass may have one.
  if (comment === '' && !(own.length > 0 && own.every((label) => label.verdict === 'PASS'))) feedback.delete(case_id)
  else if (comment !== before) feedback.set(quoted(case_id), quoted(comment))

  const printed = (): string => {
    try {
      return escapedForYaml(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }))
    } catch (error) {
      throw new UserError(
        `${placeOf(path)} cannot take this edit (${oneLine(messageOf(error))}). Edit the file itself.`,
      )
    }
  }
  const saved = parse(printed(), path).review
  document.set('reviewed_cases', String(saved.reviewed_cases))
  document.set('feedback_cases', String(saved.feedback_cases))
  writeText(path, printed())
  return saved
}
