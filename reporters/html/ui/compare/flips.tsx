import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import type { Flip, RunDiff } from '../../../../src/analysis/diff/types.js'
import { SUSPECT_NAMES } from '../../../../src/analysis/diff/wording.js'
import { differenceName } from '../../../../src/analysis/why/outline.js'
import type { WhyResult } from '../../../../src/store/why.js'
import { oneLine } from '../../../../src/text/format.js'
import { Absent } from '../case/absent.js'
import { Trajectories } from '../case/trajectories.js'
import type { CaseRecords } from '../data/source.js'
import { useLoad } from '../data/use-load.js'
import { dotted, sentence, shortHash } from '../format.js'
import { Facts, Mark, Pending, useFirst } from '../parts.js'
import { linkTo, linkWith, type PageRoute, type Viewing } from '../route.js'

/** What the lists of compared cases need. */
export type Comparing = Viewing & { diff: RunDiff }

/** A case's trajectory in the baseline beside the one in this run. */
export function BothRuns({
  id,
  trials,
  source,
  diff,
}: { id: string; trials?: [number, number] } & Comparing): JSX.Element {
  const oldId = diff.renamed.find(({ after }) => after === id)?.before ?? id
  const both = useLoad(() => Promise.all([source.records(oldId, 'baseline'), source.records(id, 'run')]), id, source)
  if (!both.value) return <Pending of={both} />
  const pick = ({ attempts }: CaseRecords, trial = 1) =>
    (attempts.findLast(({ record }) => record.trial === trial) ?? attempts[0])?.record
  const [before, after] = [pick(both.value[0], trials?.[0]), pick(both.value[1], trials?.[1])]
  if (!before) return <Absent records={both.value[0]} runId={diff.before.run_id} />
  if (!after) return <Absent records={both.value[1]} runId={diff.after.run_id} />
  const title = <a href={linkTo({ case: id, attempt: String(after.trial) })}>This run</a>
  return (
    <Trajectories
      columns={[
        { title: 'Baseline', record: before },
        { title, record: after },
      ]}
    />
  )
}

/** A line that the hash opens, under the name `flip`. */
export function Opens({
  name,
  route,
  line,
  children,
}: {
  name: string
  route: PageRoute
  line: ComponentChildren
  children: () => ComponentChildren
}): JSX.Element {
  const open = route.flip === name
  const item = useRef<HTMLLIElement>(null)
  useEffect(() => {
    if (open) item.current?.scrollIntoView({ block: 'nearest' })
  }, [open])
  return (
    <li ref={item}>
      <a href={linkWith({ flip: open ? undefined : name })} aria-expanded={open}>
        {line}
      </a>
      {open && <div class="opened">{children()}</div>}
    </li>
  )
}

function attributionOf({ attribution, differences }: Flip): string {
  if (attribution === 'noise') return 'Nothing recorded differs'
  if (attribution !== 'confounded') return sentence(SUSPECT_NAMES[attribution])
  return `Confounded: ${[...new Set(differences.map(({ factor }) => factor.replace('_', ' ')))].join(', ')}`
}

function causeOf(id: string, why: WhyResult | undefined): string | undefined {
  const causes = why?.causes.filter(({ cases }) => cases.includes(id)) ?? []
  return causes.length > 0 ? oneLine(`Cause: ${causes.map(differenceName).join(', ')}`, 200) : undefined
}

/** The cases that flipped, each with what differs. One opens to both trajectories. */
export function Flips({ flips, why, ...comparing }: { flips: Flip[]; why?: WhyResult } & Comparing): JSX.Element {
  const [shown, more] = useFirst(flips, 25, flips.findIndex((flip) => flip.case_id === comparing.route.flip) + 1)
  return (
    <>
      <ul class="box flips">
        {shown.map((flip) => {
          const { case_id, before, after, parting, differences } = flip
          const line = (
            <>
              <span class="change">
                <Mark verdict={before.verdict} />→<Mark verdict={after.verdict} />
              </span>
              <span class="clipped">{oneLine(case_id)}</span>
              <span class="note clipped">
                {dotted(
                  causeOf(case_id, why) ?? attributionOf(flip),
                  parting &&
                    (parting.differs === 'answer'
                      ? 'only the answer differs'
                      : `other ${parting.differs} at step ${parting.step}`),
                  before.stopped_early || after.stopped_early
                    ? 'stopped early'
                    : after.scored > 1 && `${before.passes}/${before.scored} → ${after.passes}/${after.scored} trials`,
                )}
              </span>
            </>
          )
          const evidence = flip.direction === 'regressed' ? after.evidence : before.evidence
          return (
            <Opens key={case_id} name={case_id} route={comparing.route} line={line}>
              {() => (
                <>
                  <Facts
                    pairs={[
                      [
                        flip.direction === 'regressed' ? 'Now fails with' : 'Failed with',
                        evidence && oneLine(evidence.split('\n\n', 1)[0] ?? '', 240),
                      ],
                      ...differences.map(({ field, before, after }): [string, string] => [
                        oneLine(field, 40),
                        `${shortHash(before)} → ${shortHash(after)}`,
                      ]),
                    ]}
                  />
                  <BothRuns id={case_id} trials={[before.trial, after.trial]} {...comparing} />
                </>
              )}
            </Opens>
          )
        })}
      </ul>
      {more}
    </>
  )
}
