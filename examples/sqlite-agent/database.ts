import { fileURLToPath } from 'node:url'
import sqlite from 'node-sqlite3-wasm'

const FILE = fileURLToPath(new URL('shop.db', import.meta.url))

/** Runs one statement. It throws if there is no database, which `make-database.mjs` makes. */
export function query(sql: string, ...values: (string | number)[]): Record<string, unknown>[] {
  const database = new sqlite.Database(FILE, { fileMustExist: true })
  try {
    return database.all(sql, values)
  } finally {
    database.close()
  }
}
