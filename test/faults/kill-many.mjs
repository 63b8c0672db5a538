// Plays many rounds of the kill harness on the built package: node test/faults/kill-many.mjs [count] [first seed]
import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

const [count = '200', seed = '1'] = process.argv.slice(2)
if (!/^[1-9]\d*$/.test(count) || !/^\d+$/.test(seed)) {
  console.error('Usage: node test/faults/kill-many.mjs [count] [first seed]')
  process.exit(2)
}
const { status } = spawnSync(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', 'test/faults/kill.test.ts'], {
  cwd: fileURLToPath(new URL('../..', import.meta.url)),
  env: { ...process.env, KILL_ROUNDS: count, KILL_SEED: seed },
  stdio: 'inherit',
})
process.exitCode = status ?? 1
