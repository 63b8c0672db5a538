/** A row to add. */
export interface NewRow {
  id: string
  input: unknown
  annotations: Record<string, unknown>
  /** A starting point for `expected`. It is written where no test reads it. */
  offered: unknown
}

/** Text to put in at an offset of a file's text, in place of `removes` characters. Its lines end in `\n`. */
export interface Insertion {
  at: number
  text: string
  removes?: number
}

/** How rows get into a file of one format: the insertions, in order, and each row as it should then be read. */
export type Appender = (
  text: string,
  rows: readonly NewRow[],
  file: string,
) => { insertions: Insertion[]; written: Record<string, unknown>[] }

/** Lines that start a line of their own at an offset. */
export function linesAt(text: string, at: number, lines: string): Insertion {
  return { at, text: at === 0 || /[\r\n]/.test(text.charAt(at - 1)) ? lines : `\n${lines}` }
}

/** A row for a format that has no comments. */
export function withOffer({ id, input, annotations, offered }: NewRow): Record<string, unknown> {
  return { id, input, annotations: { ...annotations, agent_did_unchecked: offered } }
}
