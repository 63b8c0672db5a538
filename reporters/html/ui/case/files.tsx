import type { JSX } from 'preact'
import { useEffect, useMemo } from 'preact/hooks'
import type { RecordedFile } from '../../../../src/record/schema.js'
import { textIfAny } from '../../../../src/text/decode.js'
import { oneLine, plural } from '../../../../src/text/format.js'
import type { ShownAttempt } from '../data/source.js'
import { dotted } from '../format.js'
import { Fold, Section, useFirst } from '../parts.js'
import { Patch, Text } from '../text.js'

/** Only raster images are drawn. SVG and HTML are markup, and are shown as text. */
const IMAGE = /\.(?:png|jpe?g|gif|webp)$/i

function Artifact({ path, bytes }: { path: string; bytes: Uint8Array<ArrayBuffer> }): JSX.Element {
  // With this type a browser saves the file, and never opens it as a page.
  const url = useMemo(() => URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' })), [bytes])
  useEffect(() => () => URL.revokeObjectURL(url), [url])
  const text = textIfAny(bytes)
  return (
    <>
      {text !== undefined ? (
        <Text code text={text} />
      ) : IMAGE.test(path) ? (
        <img src={url} alt={path} />
      ) : (
        <p class="note">This is a binary file.</p>
      )}
      <a href={url} download={path.split('/').at(-1)}>
        Download
      </a>
    </>
  )
}

function Content({ file, bytes }: { file: RecordedFile; bytes?: Uint8Array<ArrayBuffer> }): JSX.Element {
  if (file.diff) return <Patch patch={file.diff} />
  if (bytes) return <Artifact path={file.path} bytes={bytes} />
  return (
    <p class="note">
      {file.stored === null
        ? 'No content was kept.'
        : `Not shown here. It was stored as ${oneLine(file.stored, 300)} beside the record.`}
    </p>
  )
}

/** The files that the agent edited, as diffs, and those that it left. */
export function Files({ attempt: { record, artifacts } }: { attempt: ShownAttempt }): JSX.Element | null {
  const [shown, more] = useFirst([...record.modified_files, ...record.artifacts], 30)
  if (shown.length === 0) return null
  return (
    <Section title="Files">
      <div class="box files">
        {shown.map((file, at) => (
          <Fold
            key={at}
            open={at < 3 && !!file.diff}
            title={
              <>
                <span class="mono">{oneLine(file.path, 200)}</span>{' '}
                <span class="note">
                  {dotted(file.change ?? 'artifact', file.bytes !== null && plural(file.bytes, 'byte'))}
                </span>
              </>
            }
          >
            {() => <Content file={file} bytes={artifacts.get(file.stored ?? '')} />}
          </Fold>
        ))}
      </div>
      {more}
    </Section>
  )
}
