// An Inspect AI log holds samples, each run once for every epoch. Those are cases and trials.
import { UserError } from '../../../errors/user-error.js'
import { isObject, rawMembers, rawSlice } from '../../../json/raw.js'
import { asFields, asList, type Fields } from '../../../wire/fields.js'
import { id, num } from '../../fields.js'
import type { TraceFormat } from '../../format.js'
import { recordOfSample } from './sample.js'

const NEWEST_VERSION = 3

/** Inspect AI's logs. An `.eval` file comes as one such log for each sample. */
export const inspect: TraceFormat = {
  name: 'inspect',
  recognises: (event) => isObject(event.eval) && typeof event.eval.task === 'string' && 'model' in event.eval,
  split(log, line) {
    if ((num(log.version) ?? 0) > NEWEST_VERSION)
      throw new UserError(
        `this Inspect log is of version ${log.version}, and those up to ${NEWEST_VERSION} can be read.`,
      )
    const samples = asList(log.samples).map(asFields)
    if (samples.length === 0)
      throw new UserError('this Inspect log holds no samples. Run the task without --no-log-samples.')
    const sources = /\d{16}/.test(line) ? rawMembers(rawSlice(line, ['samples'])?.text ?? '') : []
    return samples.map((sample, at) => {
      if (id(sample.id) === null || !Array.isArray(sample.messages))
        throw new UserError(`sample ${at + 1} has no id or no messages.`)
      return {
        traceId: `${id(sample.id)}_epoch_${num(sample.epoch) ?? 1}`,
        event: { log, sample },
        line: sources[at]?.text ?? '',
      }
    })
  },
  reader() {
    let record = recordOfSample({}, {}, '')
    return {
      // The record is made at once, since a sample's events are many times its size.
      push(part, line) {
        const { log, sample } = part as { log: Fields; sample: Fields }
        record = recordOfSample(asFields(log), asFields(sample), line)
      },
      record: () => record,
    }
  },
}
