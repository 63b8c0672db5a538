// Finds the line of a file that a difference came from.
import { mostAlike, wordsOf } from '../../edits/similarity.js'
import type { CaseChange } from './types.js'

/** A file that the newer run used and the baseline had otherwise, or not at all. */
export interface ChangedFile {
  path: string
  text: string
}

interface FileLine {
  path: string
  number: number
  text: string
}

/** Shorter text is found in too many places to name one. */
const SHORTEST = 4

/** The lines of some files, to search. */
export class FileLines {
  readonly #lines: FileLine[]

  /** Where several files hold a text, the first wins. */
  constructor(files: readonly ChangedFile[]) {
    this.#lines = files.flatMap(({ path, text }) =>
      // In source code a prompt's quotes and line breaks are escaped.
      text
        .split('\n')
        .map((line, at) => ({ path, number: at + 1, text: line.replace(/\\n/g, '\n').replace(/\\(.)/g, '$1') })),
    )
  }

  /** `file:line`; null if no file holds the change. For a removed line it is the place where the line was. */
  locate({ factor, added, line }: CaseChange): string | null {
    if (factor === 'tool_result') return null
    const found = line
      ? this.#ofPrompt(line)
      : factor === 'model' || factor === 'tool_schema'
        ? this.#holding(added?.split('\n')[0])[0]
        : undefined
    return found ? `${found.path}:${found.number}` : null
  }

  /** Whether a file holds this line of a prompt. A word or two could be there by chance. */
  holds(line: string): boolean {
    return wordsOf(line).length > 2 && this.#holding(line).length > 0
  }

  #holding(text: string | undefined): FileLine[] {
    const wanted = text?.trim() ?? ''
    if (wanted.length < SHORTEST) return []
    const all = this.#lines.filter((line) => line.text.includes(wanted))
    const whole = all.filter((line) => line.text.trim() === wanted)
    return whole.length > 0 ? whole : all
  }

  /** The file's line for line `at` of a prompt. Of several that hold it, the one with the same neighbours. */
  #find(lines: readonly string[], at: number): FileLine | undefined {
    const agreement = (line: FileLine): number => {
      const place = this.#lines.indexOf(line)
      return [-2, -1, 1, 2].filter((step) => this.#lines[place + step]?.text.includes(lines[at + step]?.trim() || '\0'))
        .length
    }
    return this.#holding(lines[at])
      .slice(0, 20)
      .sort((a, b) => agreement(b) - agreement(a))[0]
  }

  #ofPrompt({ text, added, words, undo }: NonNullable<CaseChange['line']>): FileLine | undefined {
    const lines = text.split('\n')
    if (added?.trim()) {
      // In a template, the file has the changed words, and something else in place of the parts that vary.
      const changed = words.map((one) => one.added.trim()).filter(Boolean)
      const near = this.#lines.filter((line) => changed.some((one) => line.text.includes(one)))
      const bare = (line: FileLine): string => line.text.replace(/\$?\{+[^{}]*\}+/g, ' ')
      const exact = this.#find(lines, lines.indexOf(added, undo.at))
      const inTemplate = () =>
        mostAlike(added, near, bare) ?? (near.length === 1 && changed.join('').length >= SHORTEST ? near[0] : undefined)
      return exact ?? inTemplate() ?? mostAlike(added, this.#lines, bare)
    }
    for (const step of [0, -1, 1, -2]) {
      const neighbour = this.#find(lines, undo.at + step)
      if (neighbour) return { ...neighbour, number: Math.max(1, neighbour.number - step) }
    }
    return undefined
  }
}
