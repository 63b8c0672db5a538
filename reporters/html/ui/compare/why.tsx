import type { JSX } from 'preact'
import { whyHeadline, whySections } from '../../../../src/analysis/why/outline.js'
import type { WhyResult } from '../../../../src/store/why.js'
import { oneLine, plural } from '../../../../src/text/format.js'
import { when } from '../format.js'
import { Fold, Notice, Section, useFirst } from '../parts.js'
import { linkTo } from '../route.js'
import { Patch } from '../text.js'

function CaseLinks({ ids }: { ids: string[] }): JSX.Element {
  const [shown, more] = useFirst(ids, 50)
  return (
    <>
      <p class="byline">
        {shown.map((id) => (
          <a key={id} href={linkTo({ case: id })}>
            {oneLine(id)}
          </a>
        ))}
      </p>
      {more}
    </>
  )
}

/** What `runrecord why` found. A result for another baseline says nothing about this one, and is only mentioned. */
export function Why({ why, baselineId }: { why: WhyResult; baselineId: string }): JSX.Element {
  if (why.baseline_id !== baselineId) {
    const text = `\`runrecord why\` has examined this run against another baseline, ${oneLine(why.baseline_id)}. Compare with that run to see its result.`
    return <Notice text={text} />
  }
  return (
    <Section title="Why" note={`Found by experiment, ${when(why.finished_at)}`}>
      <div class="box why">
        <p class="conclusion">{oneLine(whyHeadline(why), 1000)}</p>
        {whySections(why).map(({ label, lines, cases = [] }, at) => (
          <div key={at} class={at < why.proofs.length ? 'finding proved' : 'finding'}>
            <h3>{label}</h3>
            <div>
              {lines.map((line, index) =>
                typeof line === 'string' ? (
                  <p key={index}>{oneLine(line, 1000)}</p>
                ) : (
                  <Patch key={index} whole patch={line.patch.join('\n')} />
                ),
              )}
              {cases.length > 0 && <Fold title={plural(cases.length, 'case')}>{() => <CaseLinks ids={cases} />}</Fold>}
            </div>
          </div>
        ))}
      </div>
    </Section>
  )
}
