import colors from 'picocolors'
import { scrubOutputs } from '../../../reporters/scrub/frozen.js'
import { Scrubber } from '../../../reporters/scrub/scrubber.js'
import { scrubSummaryText } from '../../../reporters/scrub/summary.js'
import { UserError } from '../../errors/user-error.js'
import { storedPath } from '../../judge/files.js'
import type { RecordedFile, RunRecord } from '../../record/schema.js'
import { sampled, withProbes } from '../../regrade/freeze.js'
import { outputsOf } from '../../regrade/stored-outputs.js'
import { readIfThere } from '../../store/files.js'
import { findRun } from '../../store/find-runs.js'
import { type StoredOutput, writeFrozenSet } from '../../store/frozen.js'
import { plural } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { defineCommand, numberFlag } from '../command.js'

function storedBytes(record: RunRecord, file: RecordedFile): Buffer | undefined {
  const path = storedPath(record, file)
  return path === undefined ? undefined : readIfThere(path)
}

export default defineCommand({
  summary: "Keep a run's outputs as a frozen set, to test changes of judge on",
  args: '<run>',
  flags: {
    name: { value: 'name', help: 'The name of the set, and of its folder under eval/frozen' },
    size: { value: 'n', help: 'Keep this many, spanning passes, fails and probes (default: all)' },
    probes: { help: 'Add the built-in probes to each output that a judge failed' },
    scrub: { help: 'Replace secrets and e-mail addresses, as `runrecord scrub` does' },
    pattern: { value: 'regex', multiple: true, help: 'With --scrub, also replace what this matches' },
  },
  async run({ args: [ref = ''], flags, runsDir }) {
    if (flags.name === undefined) throw new UserError('Name the set: runrecord freeze <run> --name <name>')
    if (flags.pattern.length > 0 && !flags.scrub) throw new UserError('--pattern needs --scrub.')
    const size = numberFlag('size', flags.size, { min: 1, whole: true })
    const run = findRun(ref, runsDir)
    const all = (): Iterable<StoredOutput> => (flags.probes ? withProbes(outputsOf(run)) : outputsOf(run))
    const chosen = (): Iterable<StoredOutput> => (size ? sampled(all, size) : all())
    const scrubber = flags.scrub ? new Scrubber(flags.pattern) : undefined
    const run_id = scrubber?.text(run.id) ?? run.id
    const { outputs, bytesOf } = scrubber ? scrubOutputs(chosen, scrubber) : { outputs: chosen(), bytesOf: storedBytes }
    const set = writeFrozenSet(runsDir, { name: flags.name, run_id }, outputs, bytesOf)
    const warning =
      'The set holds whole transcripts: prompts, inputs, tool results and outputs. Read it before you commit it.'
    console.error(colors.yellow(`Warning: ${warning}`))
    const items = `${plural(set.passes + set.fails, 'item')} (${set.passes} passing, ${set.fails} not)`
    const text = `Froze ${items} and ${plural(set.probes, 'probe')} in ${placeOf(set.dir)}`
    const scrubbed = scrubber?.summary()
    return { json: { ...set, ...scrubbed }, text: scrubbed ? `${scrubSummaryText(scrubbed)}\n${text}` : text }
  },
})
