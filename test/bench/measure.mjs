import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Variables such as CI change Vitest's reporter. */
export const cleanEnv = { PATH: process.env.PATH, HOME: process.env.HOME, NO_COLOR: '1', DO_NOT_TRACK: '1' }

function read(path) {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

const treeOf = (pid) => [pid, ...read(`/proc/${pid}/task/${pid}/children`).split(' ').filter(Boolean).flatMap(treeOf)]
const megabytesOf = (pid) => (Number(read(`/proc/${pid}/statm`).split(' ')[1] ?? 0) * 4096) / 1e6

/** Runs Node to its end. Memory is the highest resident size seen, of all its processes together and of the first. */
export async function measure({ cwd, args }, env = {}) {
  const began = performance.now()
  const child = spawn(process.execPath, args, { cwd, env: { ...cleanEnv, ...env }, stdio: ['ignore', 'pipe', 'pipe'] })
  const seen = { memory: 0, mainMemory: 0, output: '' }
  const keep = (text) => {
    seen.output = (seen.output + text).slice(-4000)
  }
  child.stdout.on('data', keep)
  child.stderr.on('data', keep)
  const sampler = setInterval(() => {
    const sizes = treeOf(child.pid).map(megabytesOf)
    seen.memory = Math.max(
      seen.memory,
      sizes.reduce((sum, size) => sum + size),
    )
    seen.mainMemory = Math.max(seen.mainMemory, sizes[0])
  }, 50)
  const [code] = await once(child, 'exit')
  clearInterval(sampler)
  if (code !== 0) throw new Error(`${args.join(' ')} ended with ${code} in ${cwd}:\n${seen.output}`)
  return { ...seen, seconds: (performance.now() - began) / 1000 }
}

/** Runs `use` with a provider that answers after `delayMs`. */
export async function withProvider(delayMs, use) {
  const child = spawn(process.execPath, [join(import.meta.dirname, 'provider.mjs'), String(delayMs)], {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  try {
    const [url] = await once(child.stdout, 'data')
    return await use({ MODEL_URL: String(url).trim() })
  } finally {
    child.kill()
  }
}

/** Takes each measurement once a round, starting one later each round. It gives the rounds. */
export async function interleaved(rounds, takers) {
  const names = Object.keys(takers)
  const results = []
  for (let round = 0; round < rounds; round++) {
    results.push({})
    for (const at of names.keys()) {
      const name = names[(at + round) % names.length]
      results[round][name] = await takers[name]()
    }
  }
  return results
}

function quantile(values, rank) {
  const sorted = values.toSorted((a, b) => a - b)
  const at = rank * (sorted.length - 1)
  return sorted[Math.floor(at)] + (at % 1) * (sorted[Math.ceil(at)] - sorted[Math.floor(at)])
}

export const median = (values) => quantile(values, 0.5)
export const megabytesOn = (dir) => Number.parseInt(execFileSync('du', ['-s', '--apparent-size', '-B1', dir]), 10) / 1e6

/** The lines of the main figures, which are printed again at the end. */
export const headlines = []

/** Prints a figure, the median and quartiles if it has several values, beside the most that it may be. */
export function report(label, values, { most, unit = '×', note = '', isHeadline = false } = {}) {
  const all = [values].flat()
  const spread = all.length > 1 ? ` (${quantile(all, 0.25).toFixed(2)}–${quantile(all, 0.75).toFixed(2)})` : ''
  const target =
    most === undefined ? '' : `at most ${Number(most.toFixed(2))}${unit}: ${median(all) <= most ? 'met' : 'MISSED'}`
  const line =
    `  ${label.padEnd(50)} ${`${median(all).toFixed(2)}${unit}${spread}`.padEnd(21)} ${target.padEnd(22)} ${note}`.trimEnd()
  console.log(line)
  if (isHeadline) headlines.push(line)
}
