import type { Factor } from '../../analysis/diff/types.js'
import type { RequestEdit } from '../../edits/types.js'
import type { LineEdit } from './lines.js'

/** The factors of `diff` that a request shows. `dataset` is a case's input, and `sampling` any other setting. */
export type RequestFactor = Exclude<Factor, 'code' | 'file' | 'judge'>

/** One thing that differs in one case, and how to undo it there. */
export interface CaseChange {
  factor: RequestFactor
  /** What it is, in words. Changes other than a prompt's lines are one difference if their titles are equal. */
  title: string
  removed: string | null
  added: string | null
  edits: RequestEdit[]
  /** For a line of a prompt or a message, the line's edit and the newer text around it. */
  line?: LineEdit & { text: string }
  /** Today's code may depend on it, or the provider refuse its old form, so that undoing it can break a case. */
  coupled?: boolean
}

/** One thing that differs between two runs, in any number of cases. */
export interface RequestDifference extends Omit<CaseChange, 'edits' | 'line'> {
  /** `file:line` in the newer run's files; null if none is known to hold it. */
  location: string | null
  /** The edits that undo it, for each case in which it was seen. */
  editsByCase: Map<string, RequestEdit[]>
  /** Its texts in each of those cases. */
  textsByCase: Map<string, Pick<CaseChange, 'removed' | 'added'>>
}
