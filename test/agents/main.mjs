// npm run test:agents [-- Vitest's flags]. The programs call home, so they run only where no other host exists.
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const here = import.meta.dirname
const PATH = `${process.env.PATH}:/usr/sbin:/sbin`
const isolated = (command, options) =>
  spawnSync('unshare', ['-n', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command], options)

if (isolated(['true'], { env: { PATH } }).status !== 0) {
  console.log(
    'Skipped: the real agents run only without a network, which needs Linux, `ip`, and the right to `unshare -n`.',
  )
  process.exit(0)
}

const manifest = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
const isInstalled = Object.entries(manifest(here).dependencies).every(([name, version]) => {
  const folder = join(here, 'node_modules', name)
  return existsSync(folder) && manifest(folder).version === version
})
// Claude Code's install script puts its program in place.
if (!isInstalled) execFileSync('npm', ['install', '--no-package-lock'], { cwd: here, stdio: 'inherit' })

const HOME = mkdtempSync(join(tmpdir(), 'runrecord-home-'))
const vitest = [process.execPath, join(here, '../../node_modules/vitest/vitest.mjs'), 'run']
const { status } = isolated([...vitest, '--config', join(here, 'vitest.config.ts'), ...process.argv.slice(2)], {
  env: { PATH, HOME, NO_COLOR: process.env.NO_COLOR, KEEP_SCRATCH: process.env.KEEP_SCRATCH },
  stdio: 'inherit',
})
rmSync(HOME, { recursive: true, force: true })
process.exit(status ?? 1)
