import { type OutlineBlock, outline } from '../../src/analysis/diff/outline.js'
import type { RunDiff } from '../../src/analysis/diff/types.js'
import { oneLine } from '../../src/text/format.js'

/** GitHub refuses a comment of more than 65,536 characters. The rest is left for what a workflow adds. */
const MOST_CHARACTERS = 60_000
const CUT = 'The rest is left out. `runrecord diff --json` gives all.'

/** Text that stays one line of text in GitHub's Markdown, as long as it does not start the line. */
export function markdownText(text: string): string {
  return (
    oneLine(text, 1000)
      .replace(/[\\`*_[\]<>&|~$#]/g, '\\$&')
      // Mentions, references, links and emoji are found after escapes are undone. A zero-width space breaks them.
      .replace(/@|#|:(?=\S)|www(?=\.)|gh(?=-\d)/gi, '$&\u200b')
  )
}

/** A table whose cells are Markdown already. */
export const markdownTable = (header: string[], rows: string[][]): string =>
  [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')

/** The lines of a patch, in a fence that none of them can close. */
export function fencedPatch(lines: readonly string[]): string[] {
  const longest = (lines.join().match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2)
  const fence = '`'.repeat(longest + 1)
  return [`${fence}diff`, ...lines, fence]
}
const rest = (more: number): string => (more > 0 ? `\n\nand ${more} more` : '')

function blockMarkdown(block: OutlineBlock, at: number): string {
  switch (block.type) {
    case 'heading':
      return at === 0 ? `### Evals: ${markdownText(block.text)}` : `#### ${markdownText(block.text)}`
    case 'conclusion':
      return `**Conclusion:** ${markdownText(block.text)}`
    case 'warning':
      return `> **Warning:** ${markdownText(block.text)}`
    case 'facts':
      return block.facts.map(([label, lines]) => `- **${label}:** ${lines.map(markdownText).join('; ')}`).join('\n')
    case 'table': {
      const rows = block.rows.map((cells) => cells.map(markdownText))
      return markdownTable(block.header, rows) + rest(block.more)
    }
    case 'patch':
      return fencedPatch(block.lines.map((line) => oneLine(line, 400))).join('\n') + rest(block.more)
  }
}

/** A diff for a pull-request comment or a job summary, of at most 60,000 characters. */
export function diffMarkdown(diff: RunDiff, mostFlips = 10): string {
  let text = ''
  // No table of more rows than this would fit.
  for (const [at, block] of outline(diff, Math.min(mostFlips, 100)).entries()) {
    const part = `${blockMarkdown(block, at)}\n\n`
    if (text.length + part.length + CUT.length > MOST_CHARACTERS) return text + CUT
    text += part
  }
  return text.trimEnd()
}
