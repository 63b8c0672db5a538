import { existsSync, realpathSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { UserError } from '../../errors/user-error.js'
import { recordPath } from '../../record/location.js'
import { writeJson } from '../../store/write.js'
import { oneLine, plural } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { extractEvalRecord } from '../../traces/eval-record/extract.js'
import { evalRecordOf } from '../../traces/eval-record/from-record.js'
import { defineCommand, numberFlag } from '../command.js'
import { storedRecordAt, traceIdFlag } from '../stored-record.js'

export default defineCommand({
  summary: 'Write the small eval record of a trace, a record or a case folder',
  args: '<file>',
  flags: {
    out: { short: 'o', value: 'file', help: 'Where to write it (default: <basename>.eval.json beside the file)' },
    'trace-id': traceIdFlag,
    'preview-chars': { value: 'n', help: 'The length of each preview; 0 for all (default: 200)' },
    compact: { help: 'Write one line of JSON' },
  },
  async run({ args: [file = ''], flags }) {
    const previewChars = numberFlag('preview-chars', flags['preview-chars'], { whole: true })
    const stored = storedRecordAt(file)
    if (stored && flags['trace-id'] !== undefined) throw new UserError('--trace-id works only with a trace file.')
    const source = (stored && recordPath(stored)) ?? file
    const extracted = stored
      ? evalRecordOf(stored, { source, previewChars })
      : await extractEvalRecord(file, { traceId: flags['trace-id'], previewChars })
    const out = resolve(flags.out ?? `${source.replace(/(?<=[^\\/])(?:\.statelog)?\.[^.\\/]*$/, '')}.eval.json`)
    if (existsSync(out) && statSync(out).isDirectory())
      throw new UserError(`${placeOf(out)} is a folder. Name a file with -o.`)
    if (existsSync(out) && existsSync(source) && realpathSync(out) === realpathSync(source))
      throw new UserError(`${placeOf(out)} is the file that is being read. Name another with -o.`)
    writeJson(out, extracted, flags.compact ? 0 : 2)

    const { events, threads, incomplete, warnings } = extracted
    const json = { out, events: events.length, threads: threads.length, incomplete: incomplete.length, warnings }
    const counts = [
      plural(json.events, 'event'),
      plural(json.threads, 'thread'),
      plural(json.incomplete, 'incomplete call'),
    ]
    const lines = [
      `Wrote ${placeOf(out)}: ${counts.join(', ')}.`,
      ...warnings.map((one) => `Warning: ${oneLine(one, 400)}`),
    ]
    return { json, text: lines.join('\n') }
  },
})
