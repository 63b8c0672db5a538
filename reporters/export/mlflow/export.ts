// Every step can be repeated. The MLflow run carries its key from the request that makes it, so an export that broke
// at any point is found again and finished.

import { existsSync, mkdtempSync, openAsBlob, rmSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { UserError } from '../../../src/errors/user-error.js'
import { hashValue } from '../../../src/json/hash.js'
import { IN_RUN } from '../../../src/store/layout.js'
import type { RunReader } from '../../../src/store/open-run.js'
import { readReview } from '../../../src/store/review.js'
import { oneLine } from '../../../src/text/format.js'
import { type Mlflow, MlflowError } from './client.js'
import { caseTable, metricsOf, paramsOf, reviewTable, type Table } from './content.js'
import { batches, fitValue } from './limits.js'

interface RemoteRun {
  info: { run_id: string; artifact_uri?: string }
  data?: { metrics?: { key: string; value: number; timestamp: number | string }[] }
}

const KEY_TAG = 'runrecord.key'
const MOST_EXPERIMENT_NAME = 500

const orNothing = (code: string) => (error: unknown) => {
  if (error instanceof MlflowError && error.reason === code) return undefined
  throw error
}

async function experimentId(mlflow: Mlflow, name: string): Promise<string> {
  if (name === '' || name.length > MOST_EXPERIMENT_NAME)
    throw new UserError(`--experiment needs a name of 1 to ${MOST_EXPERIMENT_NAME} characters.`)
  type ExperimentReply = { experiment?: { experiment_id: string; lifecycle_stage?: string } }
  const find = () => mlflow.get<ExperimentReply>('experiments/get-by-name', { experiment_name: name })
  let found = await find().catch(orNothing('RESOURCE_DOES_NOT_EXIST'))
  if (!found) {
    await mlflow.post('experiments/create', { name }).catch(orNothing('RESOURCE_ALREADY_EXISTS'))
    found = await find()
  }
  if (!found.experiment) throw new UserError(`${mlflow.base} does not answer as MLflow does. Check --mlflow.`)
  if (found.experiment.lifecycle_stage === 'deleted')
    throw new UserError(`The experiment "${oneLine(name)}" was deleted. Restore it, or give another --experiment.`)
  return found.experiment.experiment_id
}

async function findOrCreate(
  mlflow: Mlflow,
  experiment_id: string,
  run: RunReader,
): Promise<[RemoteRun, created: boolean]> {
  // Ids such as `nightly` come round again, but no two runs have the same config.
  const key = hashValue(run.config)
  const search = { experiment_ids: [experiment_id], filter: `tags.\`${KEY_TAG}\` = '${key}'`, max_results: 1 }
  const { runs } = await mlflow.post<{ runs?: RemoteRun[] }>('runs/search', search)
  if (runs?.[0]) return [runs[0], false]
  const { git, started_at } = run.config
  const tags = [[KEY_TAG, key], ...(git.sha ? [['mlflow.source.git.commit', git.sha]] : [])]
  const fields = {
    experiment_id,
    run_name: run.id.slice(0, 250),
    start_time: Date.parse(started_at),
    tags: tags.map(([key, value = '']) => ({ key, value: fitValue(value) })),
  }
  return [(await mlflow.post<{ run: RemoteRun }>('runs/create', fields, { once: true })).run, true]
}

/** A table in pandas' `split` layout, as `mlflow.log_table` writes it. */
function* tableJson({ columns, rows }: Table): Generator<string> {
  yield `{"columns":${JSON.stringify(columns)},"data":[`
  let comma = ''
  for (const row of rows) {
    yield comma + JSON.stringify(row)
    comma = ','
  }
  yield ']}'
}

/** Uploads the tables and the report, and gives their names. Tables wait on disk, so memory stays flat. */
async function upload(mlflow: Mlflow, root: string, run: RunReader, tables: [string, Table][]): Promise<string[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'runrecord-mlflow-'))
  try {
    for (const [name, table] of tables) await writeFile(join(scratch, name), tableJson(table))
    const files = [
      ...tables.map(([name]) => [name, join(scratch, name)] as const),
      ...[IN_RUN.summary, IN_RUN.report].map((name) => [name, join(run.dir, name)] as const),
    ].filter(([, path]) => existsSync(path))
    for (const [name, path] of files) await mlflow.upload(`${root}/${name}`, await openAsBlob(path))
    return files.map(([name]) => name)
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** Logs a run to an MLflow experiment, or brings an earlier export up to date, and then `created` is false. */
export async function exportToMlflow(run: RunReader, mlflow: Mlflow, experiment: string) {
  if (run.status === 'running')
    throw new UserError(
      `The run ${run.id} is still running, and MLflow's parameters cannot change. Export it when it ends.`,
    )
  const review = readReview(run.dir)
  const [params, metrics] = [paramsOf(run), metricsOf(run, review)]
  const tables: [string, Table][] = [['cases.json', caseTable(run)]]
  if (review) tables.push(['review.json', reviewTable(review)])
  const experiment_id = await experimentId(mlflow, experiment)
  const [{ info, data }, created] = await findOrCreate(mlflow, experiment_id, run)
  const { run_id } = info
  const log = async (kind: 'params' | 'metrics' | 'tags', entries: object[]): Promise<void> => {
    for (const batch of batches(kind, entries)) await mlflow.post('runs/log-batch', { run_id, [kind]: batch })
  }

  // A metric is a series, so only a new value is added. Of two at one step, MLflow shows the later.
  const ended = Date.parse(run.result?.finished_at ?? run.config.started_at)
  const logged = new Map(data?.metrics?.map((metric) => [metric.key, metric]))
  const changed = metrics.flatMap(({ key, value }) => {
    const old = logged.get(key)
    if (old && (old.value ?? 0) === value) return []
    return { key, value, step: 0, timestamp: old ? Math.max(Date.now(), Number(old.timestamp) + 1) : ended }
  })
  await log('params', params)
  await log('metrics', changed)

  const root = /^(?:mlflow-artifacts:(?:\/\/[^/]*)?|https?:.*\/api\/2\.0\/mlflow-artifacts\/artifacts)\/(.+)$/.exec(
    info.artifact_uri ?? '',
  )?.[1]
  const artifacts = root === undefined ? [] : await upload(mlflow, root, run, tables)
  const listed = JSON.stringify(tables.map(([path]) => ({ path, type: 'table' })))
  if (root !== undefined) await log('tags', [{ key: 'mlflow.loggedArtifacts', value: listed }])
  await mlflow.post('runs/update', {
    run_id,
    status: run.status === 'complete' ? 'FINISHED' : 'KILLED',
    end_time: ended,
  })

  const warnings = []
  if (root === undefined) {
    warnings.push(
      "The tables and the report were not sent: this experiment's artifacts do not go through the server. " +
        'Start it with --serve-artifacts, and export to a new --experiment.',
    )
  } else if (!artifacts.includes(IN_RUN.report)) {
    warnings.push('The run has no report.html. `runrecord report` writes one; then export again.')
  }
  const url = `${mlflow.base}/#/experiments/${experiment_id}/runs/${run_id}`
  return {
    experiment_id,
    mlflow_run_id: run_id,
    url,
    created,
    params: params.length,
    metrics: metrics.length,
    artifacts,
    warnings,
  }
}
