import colors from 'picocolors'
import { type OutlineBlock, outline } from '../../src/analysis/diff/outline.js'
import type { RunDiff } from '../../src/analysis/diff/types.js'
import { oneLine } from '../../src/text/format.js'
import { labelled } from './summary.js'
import { table } from './table.js'

const line = (text: string): string => oneLine(text, 1000)
const rest = (more: number): string => (more > 0 ? colors.dim(`\nand ${more} more; --json gives all`) : '')

/** One line of a diff, in the colour of its sign. */
export function patchLine(text: string): string {
  const paint = text.startsWith('+') ? colors.green : text.startsWith('-') ? colors.red : colors.dim
  return paint(line(text))
}

function blockText(block: OutlineBlock): string {
  switch (block.type) {
    case 'heading':
      return colors.bold(line(block.text))
    case 'conclusion':
      return line(block.text)
    case 'warning':
      return colors.yellow(`Warning: ${line(block.text)}`)
    case 'facts':
      return labelled(block.facts.map(([label, lines]) => [label, lines.map(line)]))
    case 'table': {
      const rows = block.rows.map((row) => row.map(line))
      return table(block.header, rows) + rest(block.more)
    }
    case 'patch':
      return block.lines.map(patchLine).join('\n') + rest(block.more)
  }
}

/** A diff for the terminal, with at most `mostFlips` flips in each direction for each grader. */
export function diffText(diff: RunDiff, mostFlips = 10): string {
  const blocks = outline(diff, mostFlips)
  return blocks
    .map((block, at) => blockText(block) + (block.type === 'heading' && at > 0 ? '' : '\n'))
    .join('\n')
    .trimEnd()
}
