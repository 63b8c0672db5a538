import { table } from '../../../reporters/terminal/table.js'
import { queryRuns } from '../../analysis/sql.js'
import { findRuns } from '../../store/find-runs.js'
import { asText, oneLine, plural } from '../../text/format.js'
import { defineCommand } from '../command.js'

const MOST_ROWS = 1000

export default defineCommand({
  summary:
    'Query the tables runs, items, llm_calls, tool_calls, auxiliary_calls, test_calls and judge_calls with DuckDB',
  args: '<query>',
  flags: {},
  async run({ args: [query = ''], runsDir }) {
    const { columns, rows } = await queryRuns(findRuns(runsDir), query)
    const cell = (value: unknown): string => (value === null ? '' : oneLine(asText(value)).replaceAll('\t', ' '))
    const shown = rows.slice(0, MOST_ROWS).map((row) => row.map(cell))
    const more = rows.length > MOST_ROWS ? `, of which ${MOST_ROWS} are shown; --json gives all` : ''
    return {
      json: rows.map((row) => Object.fromEntries(columns.map((column, at) => [column, row[at]]))),
      text: `${table(columns.map(cell), shown)}\n\n${plural(rows.length, 'row')}${more}`,
    }
  },
})
