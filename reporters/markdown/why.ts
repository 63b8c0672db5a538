import { type WhyLine, whyHeadline, whySections } from '../../src/analysis/why/outline.js'
import type { WhyResult } from '../../src/store/why.js'
import { fencedPatch, markdownText } from './diff.js'

function itemOf(line: WhyLine): string {
  // Users' text can start a line here, and must not start a list.
  if (typeof line === 'string')
    return `- ${markdownText(line)
      .trimStart()
      .replace(/^(\d+(?=[.)])|(?=[-+=]))/, '$1\\')}`
  return fencedPatch(line.patch)
    .map((text) => `  ${text}`)
    .join('\n')
}

/** A result of `runrecord why` for a pull-request comment or a job summary. */
export function whyMarkdown(result: WhyResult): string {
  return [
    `### Why: ${markdownText(result.baseline_id)} → ${markdownText(result.run_id)}`,
    markdownText(whyHeadline(result)),
    ...whySections(result).map(({ label, lines }) => `#### ${label}\n\n${lines.map(itemOf).join('\n')}`),
  ].join('\n\n')
}
