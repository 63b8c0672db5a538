// What the page can ask of `runrecord view`. Runs are named by key and cases by id: no request carries a path.

import { existsSync, lstatSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { compare } from '../../reporters/html/compared.js'
import { framesOf } from '../../reporters/html/frames.js'
import { headOf, orNotice } from '../../reporters/html/head.js'
import { rowOf } from '../../reporters/html/rows.js'
import { searchTextOf } from '../../reporters/html/search-text.js'
import { UserError } from '../errors/user-error.js'
import { tryParse } from '../json/raw.js'
import { isReallyInside } from '../paths/paths.js'
import { itemsByCase } from '../store/counts.js'
import { caseFolder } from '../store/folders.js'
import { IN_RUN, IN_RUNS } from '../store/layout.js'
import type { RunReader } from '../store/open-run.js'
import { rationalesPath } from '../store/rationales.js'
import { type Review, readReview, saveReview } from '../store/review.js'
import { attemptFoldersOf } from '../store/walk.js'
import { oneLine } from '../text/format.js'
import { linkOut, linkRefusal, openByKey, refuseLinksIn, refuseLinksInCases, runLister } from './runs.js'

/** Answers one request with JSON, or with bytes. It throws a `UserError` for one that it cannot answer. */
export type RouteHandler = (query: URLSearchParams, body: string) => object | Promise<object>

const MOST_NOTICES = 5

const changeSchema = z.union([
  z.strictObject({ case_id: z.string(), comment: z.string(), base: z.string().optional() }),
  z.strictObject({
    case_id: z.string(),
    trial: z.int(),
    grader: z.string(),
    verdict: z.enum(['PASS', 'FAIL']).nullable(),
  }),
])

function applyChange(run: RunReader, body: string, reviewer: string): Review {
  const change = changeSchema.safeParse(tryParse(body)).data
  if (!change) throw new UserError('A review takes { case_id, comment } or { case_id, trial, grader, verdict }.')
  for (const { item_id, trial, grader } of run.allItems()) {
    const isMeant =
      item_id === change.case_id && ('comment' in change || (trial === change.trial && grader === change.grader))
    if (isMeant) return saveReview(run, change, reviewer)
  }
  throw new UserError(`Run ${run.id} has no such item of "${oneLine(change.case_id)}".`)
}

/** The handlers, by method and path. */
export function apiFor(runsDir: string, reviewer: string): Map<string, RouteHandler> {
  const open = (key: string | null, notices: string[] = []): RunReader => {
    const run = openByKey(runsDir, key ?? '', (error) => notices.length < MOST_NOTICES && notices.push(error.message))
    if (run) return run
    throw new UserError(`There is no run "${oneLine(key ?? '')}". It may have been pruned.`)
  }
  // The trend also reads its cache and the project's rationales.
  const trendIsSafe = (): boolean =>
    [join(runsDir, IN_RUNS.cache), join(runsDir, IN_RUNS.digests), rationalesPath(runsDir)].every(
      (path) => !lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink(),
    ) && !linkOut(runsDir, join(runsDir, IN_RUNS.digests))

  const showRun: RouteHandler = async (query) => {
    const notices: string[] = []
    const run = open(query.get('run'), notices)
    const mayRead = (dir: string): boolean => !linkOut(runsDir, dir, (name) => name === IN_RUN.prompts)
    const head = await headOf(run, trendIsSafe() ? runsDir : undefined, mayRead)
    const rows = Array.from(itemsByCase(run), rowOf)
    const review = await orNotice(head.notices, async () => readReview(run.dir))
    return { head: { ...head, notices: [...head.notices, ...notices] }, rows, review }
  }
  const showCase: RouteHandler = (query) => {
    const [run, id] = [open(query.get('run')), query.get('id') ?? '']
    const folder = join(run.dir, caseFolder(id))
    if (existsSync(folder) && !isReallyInside(run.dir, folder)) throw linkRefusal(runsDir, folder)
    const attempts = attemptFoldersOf(folder)
    for (const attempt of attempts) refuseLinksIn(runsDir, attempt)
    return Buffer.concat(framesOf(run, attempts, { side: 'run', id }))
  }
  const searchTexts: RouteHandler = (query) => {
    const run = open(query.get('run'))
    refuseLinksInCases(runsDir, run.dir)
    return Array.from(run.cases(), (attempts) => [attempts[0]?.case_id, searchTextOf(attempts)])
  }
  return new Map<string, RouteHandler>([
    ['GET /api/runs', runLister(runsDir)],
    ['GET /api/run', showRun],
    ['GET /api/case', showCase],
    ['GET /api/compared', (query) => compare(open(query.get('baseline')), open(query.get('run')))],
    ['GET /api/search', searchTexts],
    ['GET /api/review', (query) => ({ review: readReview(open(query.get('run')).dir) })],
    ['POST /api/review', (query, body) => applyChange(open(query.get('run')), body, reviewer)],
  ])
}
