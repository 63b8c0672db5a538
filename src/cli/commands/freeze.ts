import colors from 'picocolors'
import { storedPath } from '../../judge/files.js'
import { sampled, withProbes } from '../../judge/freeze.js'
import { outputsOf } from '../../judge/stored-outputs.js'
import { plural } from '../../record/text.js'
import { placeOf } from '../../record/text-file.js'
import { UserError } from '../../record/user-error.js'
import { readIfThere } from '../../store/files.js'
import { findRun } from '../../store/find-runs.js'
import { type StoredOutput, writeFrozenSet } from '../../store/frozen.js'
import { defineCommand, numberFlag } from '../command.js'

export default defineCommand({
  summary: "Keep a run's outputs as a frozen set, to test changes of judge on",
  args: '<run>',
  flags: {
    name: { value: 'name', help: 'The name of the set, and of its folder under eval/frozen' },
    size: { value: 'n', help: 'Keep this many, spanning passes, fails and probes (default: all)' },
    probes: { help: 'Add the built-in probes to each output that a judge failed' },
  },
  async run({ args: [ref = ''], flags, runsDir }) {
    if (flags.name === undefined) throw new UserError('Name the set: runrecord freeze <run> --name <name>')
    const size = numberFlag('size', flags.size, { min: 1, whole: true })
    const run = findRun(ref, runsDir)
    const all = (): Iterable<StoredOutput> => (flags.probes ? withProbes(outputsOf(run)) : outputsOf(run))
    const set = writeFrozenSet(
      runsDir,
      { name: flags.name, run_id: run.id },
      size ? sampled(all, size) : all(),
      (record, file) => {
        const path = storedPath(record, file)
        return path === undefined ? undefined : readIfThere(path)
      },
    )
    const warning =
      'The set holds whole transcripts: prompts, inputs, tool results and outputs. Read it before you commit it.'
    console.error(colors.yellow(`Warning: ${warning}`))
    const items = `${plural(set.passes + set.fails, 'item')} (${set.passes} passing, ${set.fails} not)`
    return { json: set, text: `Froze ${items} and ${plural(set.probes, 'probe')} in ${placeOf(set.dir)}` }
  },
})
