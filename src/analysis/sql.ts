import { mkdtempSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { DuckDBConnection, DuckDBValueConverter, Json } from '@duckdb/node-api'
import { isUserError, UserError } from '../errors/user-error.js'
import { queryFault } from '../host/duckdb/errors.js'
import { messageOf } from '../record/storable.js'
import { codeOf } from '../store/files.js'
import type { RunReader } from '../store/open-run.js'
import { TABLES } from './sql/tables.js'
import { itemsFile, quoted, spool, viewOver } from './sql/views.js'

type DuckDb = typeof import('@duckdb/node-api')

/** What a query gave. */
export interface QueryResult {
  columns: string[]
  rows: Json[][]
}

/** Each damaged file costs another pass, so after this many all files are read our own slower way. */
const MOST_REPAIRS = 3
const ONLY_READS = '`runrecord sql` only reads. Give a SELECT, and use --json to keep its result.'

function loadDuckDb(): DuckDb {
  for (const from of [join(process.cwd(), 'package.json'), import.meta.url]) {
    try {
      return createRequire(from)('@duckdb/node-api')
    } catch (error) {
      if (codeOf(error) !== 'MODULE_NOT_FOUND') throw new UserError(`Cannot load DuckDB: ${messageOf(error)}`)
    }
  }
  throw new UserError('`runrecord sql` needs DuckDB. Install it: npm install --save-dev @duckdb/node-api')
}

async function execute(duckdb: DuckDb, connection: DuckDBConnection, query: string): Promise<QueryResult> {
  // DuckDB's own converter makes text of every count, since a 64-bit integer may not fit a number.
  const toJson: DuckDBValueConverter<Json> = (value, type, inner) => {
    if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value)
    if (value instanceof duckdb.DuckDBDecimalValue) return value.toDouble()
    return duckdb.JsonDuckDBValueConverter(value, type, inner)
  }
  // What is created is gone with the connection. Any statement with a PIVOT in it is a MULTI, also one that writes.
  const { SELECT, CREATE, MULTI } = duckdb.StatementType
  const reading = /\bcopy\b/i.test(query) ? [SELECT, CREATE] : [SELECT, CREATE, MULTI]
  const statements = await connection.extractStatements(query)
  let result: QueryResult = { columns: [], rows: [] }
  for (let at = 0; at < statements.count; at++) {
    const statement = await statements.prepare(at)
    if (!reading.includes(statement.statementType)) throw new UserError(ONLY_READS)
    const reader = await statement.runAndReadAll()
    result = { columns: reader.deduplicatedColumnNames(), rows: reader.convertRows(toJson) }
  }
  return result
}

/** Runs a query over some runs. It loads only the tables that the query uses, and reaches no other file or host. */
export async function queryRuns(runs: readonly RunReader[], query: string): Promise<QueryResult> {
  if (query.replace(/--.*|\/\*[\s\S]*?\*\/|[\s;]/g, '') === '')
    throw new UserError('The query is empty. Try: runrecord sql "select * from runs"')
  const duckdb = loadDuckDb()
  const scratch = mkdtempSync(join(tmpdir(), 'runrecord-sql-'))
  const instance = await duckdb.DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    temp_directory: join(scratch, 'spill'),
  })
  try {
    const inPlace = new Map(runs.flatMap((run) => [itemsFile(run) ?? []].flat().map((file) => [file, run] as const)))
    const setup = await instance.connect()
    await setup.run(`SET allowed_directories = [${quoted(scratch)}];
      SET allowed_paths = [${[...inPlace.keys()].map(quoted).join(', ')}];
      SET enable_external_access = false; SET lock_configuration = true`)
    const loaded = new Set<string>()
    const load = async (name: string): Promise<boolean> => {
      const table = TABLES.get(name)
      if (!table) return false
      loaded.add(name)
      const direct = name === 'items' ? inPlace : new Map<string, RunReader>()
      const [file, read] = [join(scratch, `${name}.jsonl`), new Set(direct.values())]
      const rest = runs.filter((run) => !read.has(run))
      spool(table, rest, file)
      await setup.run(viewOver(name, table, [...direct.keys(), file]))
      return true
    }

    for (let repairs = 0; ; ) {
      // Closing a connection undoes its transaction, so each try starts without what the last one created.
      const connection = await instance.connect()
      try {
        await connection.run('BEGIN')
        return await execute(duckdb, connection, query)
      } catch (error) {
        if (isUserError(error)) throw error
        const { message, writes, missing, damaged } = queryFault(error as Error, inPlace.keys())
        if (writes) throw new UserError(ONLY_READS)
        if (damaged && ++repairs > MOST_REPAIRS) inPlace.clear()
        else if (damaged) inPlace.delete(damaged)
        if (damaged ? await load('items') : missing && !loaded.has(missing) && (await load(missing))) continue
        const tables = [...TABLES.keys()].join(', ')
        throw new UserError(missing ? `There is no table ${missing}. The tables are ${tables}.` : message)
      } finally {
        connection.closeSync()
      }
    }
  } finally {
    instance.closeSync()
    rmSync(scratch, { recursive: true, force: true })
  }
}
