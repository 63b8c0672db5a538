// Formats that look like one that we read. Read as that one, they would lose their tool calls and pass any check.
import { UserError } from '../../errors/user-error.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'

/** A file that is in no format that can be read, as opposed to a damaged one. */
export class UnknownFormatError extends UserError {}

const isLangfuseTrace = (row: Fields): boolean =>
  ('projectId' in row || 'htmlPath' in row) &&
  'timestamp' in row &&
  typeof (asList(row.observations)[0] ?? '') === 'string'

const LOOKALIKES: [name: string, test: (event: Fields) => boolean][] = [
  ['the stream of Cursor, Droid or a like agent', ({ type }) => type === 'tool_call'],
  ["Gemini CLI's stream", (event) => event.type === 'tool_use' && 'tool_name' in event],
  ["OpenCode's stream", (event) => 'sessionID' in event && 'part' in event],
  ['a Gemini CLI session', (event) => 'projectHash' in event && 'sessionId' in event],
  ['a Qwen Code session', (event) => 'parentUuid' in event && 'parts' in asFields(event.message)],
  ['a LangSmith run', (event) => 'run_type' in event && 'inputs' in event],
  ['a Jaeger export', (event) => 'processes' in asFields(asList(event.data)[0])],
  ['a HAR file', (event) => Array.isArray(asFields(event.log).entries)],
  [
    'a list of Langfuse traces without their observations',
    (event) =>
      !('observations' in event && 'trace' in event) && isLangfuseTrace(asFields(asList(event.data)[0] ?? event)),
  ],
]

/** What an event is, if it is of a format that we know of and do not read. */
export const lookalikeOf = (event: Fields): string | undefined => LOOKALIKES.find(([, test]) => test(event))?.[0]
