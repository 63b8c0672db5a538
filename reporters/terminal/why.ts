import colors from 'picocolors'
import { type WhyLine, whyHeadline, whySections } from '../../src/analysis/why/outline.js'
import type { WhyResult } from '../../src/store/why.js'
import { oneLine } from '../../src/text/format.js'

function painted(line: WhyLine): string[] {
  if (typeof line === 'string') return [oneLine(line, 1000)]
  return line.patch.map((text) => (text.startsWith('+') ? colors.green : colors.red)(text))
}

/** A result of `runrecord why` for the terminal. */
export function whyText(result: WhyResult): string {
  const sections = whySections(result)
  const width = Math.max(...sections.map(({ label }) => label.length)) + 3
  const rows = sections.flatMap(({ label, lines }) =>
    lines.flatMap(painted).map((line, at) => (at === 0 ? colors.bold(label.padEnd(width)) : ' '.repeat(width)) + line),
  )
  return [oneLine(whyHeadline(result), 1000), '', ...rows].join('\n').trimEnd()
}
