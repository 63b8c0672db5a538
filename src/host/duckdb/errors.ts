// DuckDB's errors have no code, and only their words tell them apart.

/** Why a query failed: it `writes`, it wants a `missing` table, or a file that it reads is `damaged`. */
export function queryFault(error: Error, files: Iterable<string>) {
  const message = error.message.replace(/^Failed to extract statements: /, '')
  return {
    message,
    // The tables are views, so the binder refuses a write before its statement's type is known.
    writes: /^\w+ Error: (?:Can only .* base table|\w+ is not an? table)/.test(message),
    // DuckDB's binder says which table a query wants, where a search of its text would take a column for one.
    missing: /^Catalog Error: Table with name (\w+) does not exist/.exec(message)?.[1]?.toLowerCase(),
    damaged: [...files].find((file) => message.includes(`in file "${file}"`)),
  }
}
