import { UserError } from '../../errors/user-error.js'
import { fromRoot, isInside } from '../../paths/paths.js'
import { findRun } from '../../store/find-runs.js'
import { placeOf } from '../../text/read-file.js'
import { startView } from '../../view/server.js'
import { defineCommand, numberFlag } from '../command.js'

function hashFor(ref: string, runsDir: string): string {
  const { dir } = findRun(ref, runsDir)
  const run = fromRoot(runsDir, dir)
  if (isInside(runsDir, dir) && run !== '') return `#${new URLSearchParams({ run })}`
  throw new UserError(`${placeOf(dir)} is not inside ${placeOf(runsDir)}. Give the folder that holds it as --runs-dir.`)
}

export default defineCommand({
  summary: 'Browse, compare and review runs in the browser',
  args: '[run]',
  flags: {
    port: { value: 'number', help: 'The port on 127.0.0.1; by default 4319, or any that is free' },
    reviewer: { value: 'name', help: 'The name for a new review.yaml; by default your user name' },
  },
  async run({ args: [ref], flags, runsDir }) {
    const hash = ref === undefined ? '' : hashFor(ref, runsDir)
    const { url } = await startView({
      runsDir,
      port: numberFlag('port', flags.port, { max: 65_535, whole: true }),
      reviewer: flags.reviewer ?? process.env.USER ?? process.env.USERNAME ?? 'unknown',
    })
    return {
      json: { url: url + hash, runs_dir: runsDir },
      text: `Serving ${placeOf(runsDir)} at ${url}${hash}\nPress Ctrl-C to stop.`,
    }
  },
})
