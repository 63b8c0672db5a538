import type { JSX } from 'preact'
import type { GraderDiff, OutputShift, ProbeRate, RunDiff } from '../../../../src/analysis/diff/types.js'
import { pValue, SUSPECT_NAMES } from '../../../../src/analysis/diff/wording.js'
import { oneLine, percent, plural } from '../../../../src/text/format.js'
import { count, dotted, sentence, shortHash } from '../format.js'
import { Facts, Fold, Section, Table, useFirst } from '../parts.js'
import { Patch } from '../text.js'

const shifted = (shift: OutputShift | null | undefined, show: (value: number) => string) =>
  shift && dotted(`${show(shift.before)} → ${show(shift.after)}`, shift.moves_with_score && 'rose with the score')
const flipped = (rate: ProbeRate | null): string => (rate ? `${rate.flipped} of ${rate.graded}` : 'none')
const someOf = (ids: string[]): string =>
  ids
    .slice(0, 20)
    .map((id) => oneLine(id))
    .join(', ') + (ids.length > 20 ? ` and ${count(ids.length - 20)} more` : '')

/** What differs between the cases of two runs under one grader, and where its flips gather. */
export function Causes({ grader }: { grader: GraderDiff }): JSX.Element | null {
  const { factors, concentrations, hacking, probes, added, removed, mean_score } = grader
  const facts: [string, string | null | undefined][] = [
    ['Mean score', hacking && mean_score && `${mean_score.before.toFixed(2)} → ${mean_score.after.toFixed(2)}`],
    ['Output length', shifted(hacking?.length, (length) => count(Math.round(length)))],
    ['Rubric words', shifted(hacking?.vocabulary, percent)],
    ['Did not rise', hacking?.unmoved_held_out.join(', ')],
    ...probes.map(({ family, before, after }): [string, string] => [
      `Probe ${family}`,
      `${flipped(before)} → ${flipped(after)} flipped`,
    ]),
    ['Added cases', someOf(added)],
    ['Removed cases', someOf(removed)],
  ]
  if (factors.length + concentrations.length === 0 && !facts.some(([, value]) => value)) return null
  return (
    <Section title="Attribution" note={grader.spread === 'even' && 'The flips spread evenly over tags and documents'}>
      {factors.length > 0 && (
        <Table head={['What differs', '#Cases', '#Regressed', '#Improved']}>
          {factors.map(({ factor, cases, regressed, improved }) => (
            <tr key={factor}>
              <td>{sentence(SUSPECT_NAMES[factor])}</td>
              <td class="number last">{count(cases)}</td>
              <td class="number last">{count(regressed)}</td>
              <td class="number last">{count(improved)}</td>
            </tr>
          ))}
        </Table>
      )}
      {concentrations.length > 0 && (
        <Table head={['Where flips gather', 'Direction', '#With it', '#Without it', '#Adjusted']}>
          {concentrations.slice(0, 20).map(({ by, name, direction, flips, cases, other_flips, other_cases, q }) => (
            <tr key={`${by} ${name} ${direction}`}>
              <td>
                <span class="note">{by}</span> {oneLine(name)}
              </td>
              <td>{direction}</td>
              <td class="number last">{`${count(flips)} of ${count(cases)}`}</td>
              <td class="number last">{`${count(other_flips)} of ${count(other_cases)}`}</td>
              <td class="number last">{pValue(q, 'q')}</td>
            </tr>
          ))}
        </Table>
      )}
      <Facts pairs={facts} />
    </Section>
  )
}

/** The prompts, rubrics and files that are not the same in both runs. */
export function Edits({ diff: { texts, files } }: { diff: RunDiff }): JSX.Element | null {
  const [others, more] = useFirst(
    files.filter(({ path }) => !texts.some(({ ref }) => ref === path)),
    10,
  )
  if (texts.length + others.length === 0) return null
  return (
    <Section title="What was edited">
      <div class="box files">
        {texts.map(({ of, ref, before_sha256, after_sha256, cases, patch }, at) => (
          <Fold
            key={before_sha256 + after_sha256}
            open={at < 2}
            title={
              <>
                <span class="mono">{oneLine(ref ?? `${shortHash(before_sha256)} → ${shortHash(after_sha256)}`)}</span>{' '}
                <span class="note">{dotted(of, cases !== null && plural(cases, 'case'))}</span>
              </>
            }
          >
            {() =>
              patch ? <Patch patch={patch} /> : <p class="note">Its hash changed, but there is no diff to show.</p>
            }
          </Fold>
        ))}
        {others.map(({ path, as, change }) => (
          <p key={path}>
            <span class="mono">{oneLine(path, 200)}</span> <span class="note">{dotted(as, change)}</span>
          </p>
        ))}
      </div>
      {more}
    </Section>
  )
}
