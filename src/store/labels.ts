// What a review means. This reads no file, so the report's page uses it too.
import { didYouMean } from '../errors/user-error.js'
import { groupBy } from '../json/maps.js'
import { oneLine } from '../text/format.js'
import type { Label, Review, ReviewChange } from './review.js'

/** Which item a label is on. */
export type LabelTarget = Omit<Label, 'verdict'>

const MOST_NAMED = 10

/** A text that is the same for the labels of one item. */
export const itemKey = ({ case_id, trial, grader }: LabelTarget): string => JSON.stringify([case_id, trial, grader])

/** A case's comment; empty if it has none. */
export const commentOn = (review: Review | undefined, id: string): string =>
  review && Object.hasOwn(review.feedback, id) ? (review.feedback[id] ?? '') : ''

/** Whether an edit would erase a comment that its writer has not seen. */
export function isConflict(review: Review | undefined, change: ReviewChange): boolean {
  if (!('comment' in change) || change.base === undefined) return false
  const stored = commentOn(review, change.case_id).trim()
  return stored !== change.base.trim() && stored !== change.comment.trim()
}

/** Finds an item's label. An item without one of its own takes the label of its trial as a whole. */
export function labelFinder(labels: readonly Label[]): (item: LabelTarget) => Label | undefined {
  const byItem = new Map(labels.map((label) => [itemKey(label), label]))
  const cases = new Set(labels.map((label) => label.case_id))
  return (item) =>
    cases.has(item.case_id)
      ? (byItem.get(itemKey(item)) ?? byItem.get(itemKey({ ...item, grader: 'test' })))
      : undefined
}

/** A message for each label or comment that fits none of a run's items, and so counts nowhere. */
export function strayLabels(review: Review | undefined, items: readonly LabelTarget[]): string[] {
  if (!review) return []
  const byCase = groupBy(items, (item) => item.case_id)
  const graders = (id: string): string[] => byCase.get(id)?.map((item) => item.grader) ?? []
  const ids = new Set([...review.labels.map((label) => label.case_id), ...Object.keys(review.feedback)])
  const unknownCases = [...ids].filter((id) => !byCase.has(id))
  const unknownItems = review.labels.filter(({ case_id, trial, grader }) =>
    byCase.get(case_id)?.every((item) => item.trial !== trial || item.grader !== grader),
  )
  const messages = [
    ...unknownCases
      .slice(0, MOST_NAMED)
      .map((id) => `names the case "${oneLine(id)}", which this run does not have.${didYouMean(id, byCase.keys())}`),
    ...unknownItems.slice(0, MOST_NAMED).map(({ case_id, trial, grader }) => {
      const hint = graders(case_id).includes(grader) ? '' : didYouMean(grader, graders(case_id))
      return `labels trial ${trial} of "${oneLine(case_id)}" under "${oneLine(grader)}", but this run has no such verdict.${hint}`
    }),
  ]
  const more = unknownCases.length + unknownItems.length - messages.length
  return [...messages, ...(more > 0 ? [`has ${more} more entries that fit nothing.`] : [])].map(
    (message) => `review.yaml ${message}`,
  )
}
