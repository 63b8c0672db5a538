// Talks to `runrecord view`.
import type { Review } from '../../../../src/store/review.js'
import type { ReportHead, Row, RunEntry } from '../../types.js'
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

/** One run, by its key. */
export async function servedSource(run: string, baseline: string | undefined): Promise<ReportData> {
  const { head, rows, review }: { head: ReportHead; rows: Row[]; review?: Review } = await (
    await ask('run', { run })
  ).json()
  let saving: Promise<unknown> = Promise.resolve()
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
    save(change) {
      // One at a time, so that the last answer is the newest review.
      const saved = saving.then(async (): Promise<Review> => (await ask('review', { run }, change)).json())
      saving = saved.catch(() => {})
      return saved
    },
  }
}
