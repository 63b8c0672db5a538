// The tables of `runrecord sql`. Columns come from the stored schemas, so a new field is a new column.
import { z } from 'zod'
import { llmCallSchema, type RunRecord, toolCallSchema } from '../../record/schema.js'
import { countsOf } from '../../store/counts.js'
import type { RunReader } from '../../store/open-run.js'
import { itemSchema } from '../../store/schema.js'

/** A table's columns with their DuckDB types, and one run's rows. */
export interface SqlTable {
  columns: Record<string, string>
  rows(run: RunReader): Iterable<object>
}

const WHOLE = /^(?:trials?|attempt|retries|http_status|llm_call|result_seen_by|samples|\w+_tokens|\w+_count)$/

function typeOf(name: string, schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodNullable || schema instanceof z.ZodOptional) return typeOf(name, schema.unwrap())
  if (schema instanceof z.ZodString || schema instanceof z.ZodEnum)
    return name.endsWith('_at') ? 'TIMESTAMP' : 'VARCHAR'
  if (schema instanceof z.ZodNumber) return WHOLE.test(name) ? 'BIGINT' : 'DOUBLE'
  if (schema instanceof z.ZodBoolean) return 'BOOLEAN'
  if (schema instanceof z.ZodArray) return `${typeOf(name, schema.element)}[]`
  if (!(schema instanceof z.ZodObject)) return 'JSON'
  const fields = Object.entries(columnsOf(schema)).map(([field, type]) => `"${field}" ${type}`)
  return `STRUCT(${fields.join(', ')})`
}

function columnsOf(schema: z.ZodObject): Record<string, string> {
  return Object.fromEntries(Object.entries(schema.shape).map(([name, field]) => [name, typeOf(name, field)]))
}

function callTable(schema: z.ZodObject, callsOf: (record: RunRecord) => object[]): SqlTable {
  const keys = { run_id: 'VARCHAR', item_id: 'VARCHAR', trial: 'BIGINT', attempt: 'BIGINT', call: 'BIGINT' }
  const own = columnsOf(schema)
  return {
    columns: { ...keys, ...own },
    *rows(run) {
      for (const attempts of run.cases()) {
        for (const record of attempts) {
          const { case_id, trial, attempt } = record
          for (const [call, fields] of callsOf(record).entries()) {
            const kept = Object.fromEntries(Object.entries(fields).filter(([name]) => Object.hasOwn(own, name)))
            yield { run_id: run.id, item_id: case_id, trial, attempt, call, ...kept }
          }
        }
      }
    },
  }
}

/** Each request repeats the history, so with requests a table would grow with the square of the turns. */
const callSchema = llmCallSchema.omit({ system: true, tools: true, request_messages: true })

const typed = (type: string, names: string): Record<string, string> =>
  Object.fromEntries(names.split(' ').map((name) => [name, type]))

const runs: SqlTable = {
  columns: {
    ...typed('VARCHAR', 'run_id name kind status mode shard git_sha git_branch model dir'),
    ...typed('BOOLEAN', 'partial git_dirty'),
    ...typed('TIMESTAMP', 'started_at finished_at'),
    ...typed('BIGINT', 'passed failed errored skipped input_tokens output_tokens exit_code'),
    ...typed('DOUBLE', 'pass_rate cost_usd judge_cost_usd test_cost_usd wall_clock_s'),
    options: 'JSON',
  },
  *rows(run) {
    const { config, result, status, dir } = run
    yield {
      ...result,
      ...config,
      ...countsOf(run),
      status,
      dir,
      partial: config.partial || result?.partial === true,
      shard: config.shard && `${config.shard.index}/${config.shard.count}`,
      git_sha: config.git?.sha,
      git_branch: config.git?.branch,
      git_dirty: config.git?.dirty,
      input_tokens: result?.token_usage?.input,
      output_tokens: result?.token_usage?.output,
    }
  },
}

/** Every table by name. */
export const TABLES = new Map<string, SqlTable>([
  ['runs', runs],
  ['items', { columns: columnsOf(itemSchema), rows: (run) => run.allItems() }],
  ['llm_calls', callTable(callSchema.omit({ judge: true }), (record) => record.llm_calls)],
  ['tool_calls', callTable(toolCallSchema, (record) => record.tool_calls)],
  ['auxiliary_calls', callTable(callSchema.omit({ judge: true }), (record) => record.auxiliary_calls)],
  ['test_calls', callTable(callSchema.omit({ judge: true }), (record) => record.test_calls)],
  ['judge_calls', callTable(callSchema, (record) => record.judge_calls)],
])
