import { afterAll, test } from 'vitest'
import { killRound } from './kill.js'
import { startProvider } from './suite.js'

const { KILL_ROUNDS = 3, KILL_SEED = 1 } = process.env
const provider = await startProvider()
afterAll(() => provider.close())

const seeds = Array.from({ length: Number(KILL_ROUNDS) }, (_, round) => Number(KILL_SEED) + round)

test.for(seeds)('a killed run keeps every finished call, and resume completes it (seed %i)', async (seed) => {
  const outcome = await killRound(seed, provider)
  if (process.env.KILL_ROUNDS) process.stdout.write(`Seed ${seed}: ${outcome}\n`)
})
