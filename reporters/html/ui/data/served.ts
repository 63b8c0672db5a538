// Talks to `runrecord view`.
import type { Review } from '../../../../src/store/review.js'
import type { ReportHead, Row, RunEntry } from '../../types.js'
import { ReviewEditor } from '../review/editor.js'
import { inOrder, type ReportData, readCase } from './source.js'

async function ask(path: string, query: Record<string, string> = {}, body?: object): Promise<Response> {
  const init = body && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, init).catch(() => {
    throw new Error('The server does not answer. Start `runrecord view` again.')
  })
  if (!response.ok) throw new Error(await response.text())
  return response
}

/** Every run, newest first, and what could not be opened. */
export async function servedRuns(): Promise<{ runs: RunEntry[]; notices: string[] }> {
  return (await ask('runs')).json()
}

/** An editor outlives its run's page, so that it can still save what is left. */
const editors = new Map<string, ReviewEditor>()

function editorOf(run: string, review: Review | undefined): ReviewEditor {
  const editor =
    editors.get(run) ??
    new ReviewEditor(review, {
      read: async () => (await (await ask('review', { run })).json()).review,
      save: async (change) => (await ask('review', { run }, change)).json(),
    })
  editors.set(run, editor)
  return editor
}

/** One run, by its key. */
export async function servedSource(run: string, baseline: string | undefined): Promise<ReportData> {
  const { head, rows, review }: { head: ReportHead; rows: Row[]; review?: Review } = await (
    await ask('run', { run })
  ).json()
  let texts: Map<string, string> | undefined
  return {
    ...head,
    review,
    rows: inOrder(rows),
    omitted: async () => 0,
    compared: baseline === undefined ? undefined : async () => (await ask('compared', { run, baseline })).json(),
    async records(id, side) {
      const response = await ask('case', { run: side === 'run' ? run : (baseline ?? ''), id })
      return readCase(new Uint8Array(await response.arrayBuffer()), id, 'run')
    },
    async searchTexts() {
      texts ??= new Map(await (await ask('search', { run })).json())
      return texts
    },
    editor: editorOf(run, review),
  }
}
