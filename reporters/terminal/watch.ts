import colors from 'picocolors'
import type { Verdict } from '../../src/record/schema.js'
import { dollars, oneLine } from '../../src/text/format.js'
import { firstRows, labelled } from './summary.js'

/** What a rerun in watch mode changed: the edited files, the cases that flipped, and its cost. */
export async function watchChanges(
  edits: readonly { path: string; before: string; after: string }[],
  flips: readonly { id: string; before: Verdict; after: Verdict }[],
  cost: number | null,
): Promise<string> {
  const changed: string[] = []
  for (const { path, before, after } of edits) {
    const { diffLines } = await import('diff/lib/diff/line.js')
    const lines = (diffLines(before, after, { timeout: 200 }) ?? []).flatMap(({ added, removed, value }) =>
      added || removed
        ? value
            .replace(/\n$/, '')
            .split('\n')
            .map((line) => (added ? colors.green(`+ ${oneLine(line, 300)}`) : colors.red(`- ${oneLine(line, 300)}`)))
        : [],
    )
    changed.push(oneLine(path), ...firstRows(lines))
  }
  const flipped = flips.map(
    ({ id, before, after }) =>
      `${(after === 'PASS' ? colors.green : colors.red)(`${before} → ${after}`)}  ${oneLine(id)}`,
  )
  return labelled([
    ['Changed', changed],
    ['Flipped', flipped.length > 0 ? firstRows(flipped) : 'none'],
    ['Rerun cost', dollars(cost)],
  ])
}
